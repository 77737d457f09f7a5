/* Every traced process pays for each mapping and each page that it touches. So what is large and
 * mostly unused goes last, and the small variables share the page that the loader writes anyway. */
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
SECTIONS {
    .store (NOLOAD) : { *(.bss.mapping_store) }
    .sparse (NOLOAD) : {
        *(.bss.gate)
        *(.bss.op_definitions .bss.catalog_states)
        *(.bss.mapping_decoy .bss.op_displaced .bss.places .bss.relock_moments .bss.step_roots .bss.epolls .bss.zeros*)
        *(.bss.first_chunk)
        *(.stub_data)
    }
} INSERT AFTER .bss;
