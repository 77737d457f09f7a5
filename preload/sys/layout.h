/* Static variables that are first used at about the same time, and that preload/layout.ld has put
 * side by side. One system call gets their pages, where each would take a fault or two. */
#ifndef CPROF_PRELOAD_SYS_LAYOUT_H
#define CPROF_PRELOAD_SYS_LAYOUT_H

#include "preload/sys/arena.h"
#include "preload/sys/compiler.h"

extern HIDDEN char layout_start_memory[], layout_start_memory_end[];
extern HIDDEN char layout_call_memory[], layout_call_memory_end[];

/* Variables that start as zeros, though they lie among those with a value in the file. */
extern HIDDEN char layout_small_zeros[], layout_small_zeros_end[];

/* What a program's start writes. */
static inline void layout_prepare_start(void)
{
    arena_populate(layout_start_memory, (size_t)(layout_start_memory_end - layout_start_memory));
}

/* What its first calls do. */
static inline void layout_prepare_calls(void)
{
    arena_populate(layout_call_memory, (size_t)(layout_call_memory_end - layout_call_memory));
}

#endif
