/* Every traced process pays for each mapping and each page that it touches. A fault maps 64 KB of
 * code, so what each program runs as it starts comes first, and what is large and mostly unused
 * last. A name that matches nothing does no harm. */
SECTIONS {
    .text.start : {
        *(.text.startup.*)
        */main.c.o(.text.* .rodata.*)
        */sys_*.o(.text.* .rodata.*)
        */runtime_runtime.c.o(.text.* .rodata.*)
        */runtime_ending.c.o(.text.* .rodata.*)
        */runtime_inheritance.c.o(.text.* .rodata.*)
        */profile_*.o(.text.* .rodata.*)
        */thread_*.o(.text.* .rodata.*)
        */record_lanes.c.o(.text.* .rodata.*)
        */cpu_sampler.c.o(.text.* .rodata.*)
        */cpu_conditions.c.o(.text.* .rodata.*)
        */cpu_*signal*.o(.text.* .rodata.*)
        */hook_start.c.o(.text.* .rodata.*)
        */hook_visit.c.o(.text.* .rodata.*)
        */hook_slots.c.o(.text.* .rodata.*)
        */hook_selection.c.o(.text.* .rodata.*)
        */hook_modules_*.o(.text.* .rodata.*)
        */wrap_call_next.c.o(.text.* .rodata.*)
        */wrap_keys.c.o(.text.* .rodata.*)
        */wrap_sanitizer.c.o(.text.* .rodata.*)
        */wrap_streams_*.o(.text.* .rodata.*)
        */arch_*_calls.S.o(.text)
        */arch_*_vectors.c.o(.text.*)
        *common_base_text.c.o(.text.* .rodata.*)
        *common_format_catalog.c.o(.text.* .rodata.*)
        *common_format_function_rule.c.o(.text.* .rodata.*)
        *common_settings_*.o(.text.* .rodata.*)
        *common_store_claim.c.o(.text.* .rodata.*)
        *common_store_outlets.c.o(.text.* .rodata.*)
        *common_store_store.c.o(.text.* .rodata.*)
        *libgcc.a:*(.text)
        *(.rodata*.str1.1)
        *(.text.*_start .text.record_index_reset .text.store_read_header .text.store_room_allows)
        *(.text.function_may_matter .text.function_keep_headroom .text.hook_loader_was_called)
        *(.text.inside_apply_fresh .text.unmatched_note .text.thunk_* .text.quantity_is_*)
    }
} INSERT BEFORE .text;
SECTIONS {
    .text.later : {
        *common_query_*(.text .text.*)
        *common_screen_*(.text .text.*)
        *libiberty.a:*(.text .text.*)
        *annotate_*.c.o(.text .text.*)
        *wrap_wrappers.c.o(.text.unlikely.*)
        *wrap_wrappers.c.o(.text .text.*)
    }
    .stub_code : { *(.stub_code) }
} INSERT AFTER .eh_frame;

/* The other variables that start as zeros share the pages that the loader writes anyway. The gate
 * comes first here, so that giving it advice splits the mapping in two and not in three. */
SECTIONS {
    .sparse (NOLOAD) : {
        *(.bss.gate)
        *(.bss.first_stack)
        HIDDEN(layout_start_memory = . - 3K);
        *(.bss.op_definitions .bss.mapping_store)
        HIDDEN(layout_start_memory_end = . + 2K);
        *(.bss.first_chunk)
        *(.bss.catalog_states .bss.choices .bss.step_roots .bss.first_entries .bss.places)
        *(.bss.mapping_decoy .bss.op_displaced .bss.relock_moments .bss.epolls .bss.zeros*)
        *(.bss.connections .bss.handlers .bss.polls .bss.signals_sent .bss.entries .bss.spans)
        *(.stub_data)
    }
} INSERT AFTER .bss;
SECTIONS {
    .data.small : { *(.bss.*) LONG(0) }
} INSERT AFTER .data.rel.ro;

/* The loader reads this before it writes it, which is two faults on any page but the last. */
SECTIONS {
    cprof_lasting : { *(cprof_lasting) }
    .dynamic : { *(.dynamic) }
} INSERT AFTER .data;
