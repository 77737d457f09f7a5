/* What a walk may read. Tables can be wrong, and a frame pointer can be anything.
 *
 * Only what cannot go is remembered from one walk to the next: the live part of the stack that a
 * thread was born on, and the modules that came with the program. For any other page the kernel is
 * asked anew. */
#ifndef CPROF_PRELOAD_UNWIND_MEMORY_H
#define CPROF_PRELOAD_UNWIND_MEMORY_H

#include <stdbool.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

enum { UNWIND_PAGE = 4096 };

/* A word can be read at any address from `start` to just before `start + bytes`. */
struct unwind_window {
    uintptr_t start, bytes;
};

static inline struct unwind_window unwind_window_around(uintptr_t address)
{
    return (struct unwind_window){address & -(uintptr_t)UNWIND_PAGE,
                                  UNWIND_PAGE - (sizeof address - 1)};
}

/* Has the kernel read a word at the address, and returns its answer: -EFAULT if it could not. */
long unwind_probe_page(uintptr_t address);

/* Asks the kernel. False also where a seccomp filter forbids the question. */
bool unwind_page_is_readable(uintptr_t address);

/* The same for a page of a module that cannot be unloaded. A yes holds until memory is changed. */
bool unwind_lasting_page_is_readable(uintptr_t address);

/* The calling thread's own stack from `stack_pointer` up; empty if that points to another. */
struct unwind_window unwind_own_stack(uintptr_t stack_pointer);

/* Widens or moves a window to take in the word at an address, unless that cannot be read. */
bool unwind_window_move(struct unwind_window *window, uintptr_t address);

/* Rises when the program has unmapped or protected memory, which may be a part of a stack. */
extern HIDDEN uint32_t unwind_memory_changes;

static inline void unwind_memory_changed(void)
{
    __atomic_fetch_add(&unwind_memory_changes, 1, __ATOMIC_RELAXED);
}

#endif
