/* The switches that every probe reads first. They share a page that reads as zero before the start
 * and in a forked child, which sends the next call to runtime_ready(). */
#ifndef CPROF_PRELOAD_CORE_GATE_H
#define CPROF_PRELOAD_CORE_GATE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/catalog.h"
#include "preload/arch/arch.h"
#include "preload/sys/compiler.h"

enum gate_mode {
    GATE_UNSET,   /* take the general path, which works the mode out */
    GATE_FAST,    /* record on the inline path */
    GATE_SKIP,    /* call the real function and do nothing else */
    GATE_GENERAL, /* take the general path */
};

/* Why every call must take the general path. */
enum gate_detour {
    DETOUR_LOG = 1 << 0,
    DETOUR_CLOCK = 1 << 1,    /* the counter cannot be read */
    DETOUR_STACKS = 1 << 2,   /* untimed calls need one too */
    DETOUR_OBSERVER = 1 << 3, /* spares the wrappers of groups that lack the next */
    DETOUR_BARE = 1 << 4,     /* the caller may lack our thread-local variables */
    DETOUR_GROUP = 1 << 5,    /* shifted by a catalog group: the observer wants it */
};

struct gate {
    uint8_t ready;
    uint8_t fast;                 /* ready, and no detour */
    uint8_t claimed;              /* some thread is making the process ready */
    uint8_t bare_lock;            /* for preload/core/bare.c */
    const uint32_t *paused;       /* the process's word in the profile; set when ready */
    uint8_t modes[CATALOG_COUNT]; /* enum gate_mode, by symbol */
    /* For preload/core/lease.c, on a cache line of their own. */
    _Alignas(64) int32_t descriptor_calls;
    uint32_t lease;
} __attribute__((aligned(ARCH_LARGEST_PAGE)));

extern HIDDEN struct gate gate;

/* The enum gate_detour bits in force. They outlast a fork. */
extern HIDDEN uint32_t gate_detours;

void gate_set_detour(enum gate_detour reason, bool on);

/* GATE_FAST becomes GATE_GENERAL while a detour concerns the symbol. */
void gate_set_mode(unsigned symbol, enum gate_mode mode);

/* Pauses or resumes this process, and the programs that start later if it is the first process.
 * With `strict`, returns only when no thread can still begin to record. */
void gate_pause(bool paused, bool strict);

/* Only when gate.ready. */
INLINE bool gate_paused(void)
{
    return __atomic_load_n(gate.paused, __ATOMIC_RELAXED);
}

#endif
