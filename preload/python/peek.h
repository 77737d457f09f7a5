/* Reading the interpreter's memory. A signal can land while a frame is half linked or a code object
 * half freed, so no pointer is followed until the kernel has said that its page can be read. The
 * answers are kept until memory is next unmapped, or peek_doubt() is called. Async-signal-safe. */
#ifndef CPROF_PRELOAD_PYTHON_PEEK_H
#define CPROF_PRELOAD_PYTHON_PEEK_H

#include <stddef.h>

#include "preload/python/interpreter.h"
#include "preload/unwind/memory.h"

enum { PEEK_REGION_BITS = 12 + PYTHON_PAGE_BITS };

struct peek {
    struct python_interpreter *python;
    uint64_t age; /* what marks a page as checked lately; never 0 */
};

extern HIDDEN uint32_t peek_doubts;

/* Has every page checked anew, as libc can give memory back unseen. Call before reading at an
 * instruction that the interpreter did not choose. */
static inline void peek_doubt(void)
{
    __atomic_fetch_add(&peek_doubts, 1, __ATOMIC_RELAXED);
}

/* Rises with each new age. */
INLINE uint32_t peek_changes(void)
{
    return __atomic_load_n(&unwind_memory_changes, __ATOMIC_RELAXED) +
           __atomic_load_n(&peek_doubts, __ATOMIC_RELAXED);
}

/* Only once python_running is set. */
INLINE struct peek peek_begin(void)
{
    uint64_t changes = peek_changes();
    /* Pairs with the release in python_note_key(). */
    return (struct peek){__atomic_load_n(&python_running, __ATOMIC_ACQUIRE),
                         (2 * changes + 1) << (64 - PEEK_REGION_BITS)};
}

INLINE uint64_t *peek_slot(struct peek peek, uintptr_t address)
{
    return &peek.python->pages[address / UNWIND_PAGE % (1 << PYTHON_PAGE_BITS)];
}

/* The slow half of peek_holds(). */
bool peek_check(struct peek peek, uintptr_t address, size_t size);

/* Whether `size` bytes, at least 1, can be read. */
INLINE bool peek_holds(struct peek peek, uintptr_t address, size_t size)
{
    uint64_t entry = __atomic_load_n(peek_slot(peek, address), __ATOMIC_RELAXED);
    return LIKELY(entry == (peek.age | address >> PEEK_REGION_BITS) &&
                  address % UNWIND_PAGE + size <= UNWIND_PAGE) ||
           peek_check(peek, address, size);
}

/* These two read what peek_holds() has vouched for, once: another thread may be changing it. */
INLINE uintptr_t peek_word(uintptr_t address)
{
    return *(const volatile uintptr_t *)address; /* NOLINT: peek_holds() refuses 0 */
}

INLINE int32_t peek_int(uintptr_t address)
{
    return *(const volatile int32_t *)address; /* NOLINT: likewise */
}

/* 0 if it cannot be read. */
INLINE uintptr_t peek_pointer(struct peek peek, uintptr_t address)
{
    return peek_holds(peek, address, sizeof address) ? peek_word(address) : 0;
}

/* From 3.14 a frame's references have flags in their low bits. */
INLINE uintptr_t peek_untagged(uintptr_t reference)
{
    return reference & ~(uintptr_t)3;
}

/* The contents of a string or a bytes object, all readable. */
struct peek_items {
    const uint8_t *bytes; /* NULL if it is no such object */
    size_t count;
    unsigned width; /* of an item, in bytes */
    bool is_ascii;
};

struct peek_items peek_string(struct peek peek, uintptr_t object);

/* The first `most` bytes at most. */
struct peek_items peek_bytes(struct peek peek, uintptr_t object, size_t most);

bool peek_string_is(struct peek peek, uintptr_t object, const char *ascii);

#endif
