/* The tables of preload/arch/stubs.h. They take no memory until they are used. */
#include "notes.h"
#include "preload/arch/assembly.h"
#include "preload/arch/stubs.h"

    .section .stub_data, "aw", %nobits
    .balign 64
    hidden stub_hooks, object
    .skip STATIC_THUNK_COUNT * HOOK_BYTES
    .size stub_hooks, . - stub_hooks

    hidden stub_sites, object
    .skip STUB_COUNT * STUB_SITE_BYTES
    .size stub_sites, . - stub_sites

    object_notes
