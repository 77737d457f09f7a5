/* Every traced process pays for each mapping and each page that it touches, and a forked child pays
 * again. A fault maps 64 KB of code, so what short programs run comes first. */
SECTIONS {
    .fini : { KEEP(*(SORT_NONE(.fini))) }
    .plt.got : { *(.plt.got) }
    .rodata.start : {
        *(EXCLUDE_FILE(*common_query_* *common_screen_* *common_base_* *libiberty.a:*) .rodata.*)
        *common_base_*(.rodata*.str1.1)
    }
    .text : {
        *(.text.startup.*)
        *crtbegin*.o(.text)
        *libgcc.a:*(.text)
        */arch_*_calls.S.o(.text)
        /* Under valgrind, which finds the rest, there are no samples. */
        */cpu_sampler.c.o(.text.*)
        */cpu_conditions.c.o(.text.*)
        */cpu_*signal*.o(.text.*)
        */sys_confine.c.o(.text.*)
        *(.text.lane_observe_starts)
        INCLUDE order.ld
        /* What is large and mostly unused must not lie scattered among the rest. */
        *common_query_*(.text .text.*)
        *common_screen_*(.text .text.*)
        *libiberty.a:*(.text .text.*)
        *annotate_*.c.o(.text .text.*)
        *wrap_wrappers.c.o(.text.unlikely.*)
        *wrap_wrappers.c.o(.text .text.*)
        *(.text .text.*)
    }
} INSERT AFTER .plt;
SECTIONS {
    /* It ends on a page, so that the variables begin on one. */
    .stub_code : { *(.stub_code) . = ALIGN(4K); }
} INSERT AFTER .eh_frame;

/* The other variables that start as zeros share the pages that the loader writes anyway. The gate
 * comes first here, so that giving it advice splits the mapping in two and not in three. */
SECTIONS {
    .bss.last_written (NOLOAD) : { *(.bss.mapping_store) }
    .sparse (NOLOAD) : {
        *(.bss.gate)
        *(.bss.first_stack)
        HIDDEN(layout_start_memory = . - 3K);
        *(.bss.op_definitions)
        HIDDEN(layout_start_memory_end = . + 2K);
        *(.bss.first_chunk)
        . = ALIGN(4K);
        HIDDEN(layout_call_memory = .);
        *(.bss.catalog_states .bss.step_roots .bss.step_filter .bss.shortcut_slots .bss.descriptor_first_entries .bss.places)
        *(.bss.choices .bss.recent .bss.closed_for_child* .bss.*.closed_for_child)
        HIDDEN(layout_call_memory_end = .);
        *(.bss.mapping_decoy .bss.op_displaced .bss.relock_moments .bss.epolls .bss.zeros*)
        *(.bss.connections .bss.handlers .bss.polls .bss.signals_sent .bss.entries .bss.spans)
        *(.bss.python_lives .bss.was_listed* .bss.*.was_listed .bss.catalog_accounts)
        *(.stub_data)
    }
} INSERT AFTER .bss;
SECTIONS {
    .data.small : {
        *(.data.rel.local.*)
        HIDDEN(layout_small_zeros = .);
        *(.bss.*)
        HIDDEN(layout_small_zeros_end = .);
    }
} INSERT AFTER .data.rel.ro;

/* The loader reads this before it writes it, which is two faults on any page but the last. */
SECTIONS {
    cprof_lasting : { *(cprof_lasting) }
    .dynamic : { *(.dynamic) }
} INSERT AFTER .data;
