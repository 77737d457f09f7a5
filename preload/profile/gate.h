/* The switches that every probe reads first. They share a page that reads as zero before the start
 * and in a forked child, which makes the next call start the runtime. */
#ifndef CPROF_PRELOAD_PROFILE_GATE_H
#define CPROF_PRELOAD_PROFILE_GATE_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/catalog.h"
#include "preload/arch/arch.h"
#include "preload/sys/compiler.h"

enum gate_mode {
    GATE_UNSET,   /* take the general path, which works the mode out */
    GATE_FAST,    /* record on the inline path */
    GATE_SKIP,    /* call the real function and do nothing else */
    GATE_GENERAL, /* take the general path */
    GATE_WAITS,   /* a lock's function: as GATE_SKIP, unless it must wait or ends a known hold */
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
    uint8_t fast;           /* ready, and no detour */
    uint8_t claimed;        /* some thread is making the process ready */
    uint8_t finished;       /* the process has noted its end */
    uint8_t bare_lock;      /* for preload/thread/bare_child.c */
    const uint32_t *paused; /* the process's word in the profile; set when ready */
    /* The module of a running Python, for gate_is_interpreter(). */
    uintptr_t interpreter_bytes, interpreter_start;
    uint8_t modes[CATALOG_COUNT]; /* enum gate_mode, by symbol */
    /* For preload/thread/descriptor_turns.c, on a cache line of their own. */
    _Alignas(64) int32_t descriptor_calls;
    uint32_t descriptor_turn;
} __attribute__((aligned(ARCH_LARGEST_PAGE)));

extern HIDDEN struct gate gate;

/* The enum gate_detour bits in force. They outlast a fork. */
extern HIDDEN uint32_t gate_detours;

void gate_set_detour(enum gate_detour reason, bool on);

/* GATE_FAST or GATE_WAITS becomes GATE_GENERAL while a detour concerns the symbol. */
void gate_set_mode(unsigned symbol, enum gate_mode mode);

/* Only when gate.ready. */
INLINE bool gate_paused(void)
{
    return __atomic_load_n(gate.paused, __ATOMIC_RELAXED);
}

/* Whether a return address is known to be Python's own, and so is the key of no record. It only
 * spares a search that would fail. */
INLINE bool gate_is_interpreter(uintptr_t site)
{
    return UNLIKELY(gate.interpreter_bytes) &&
           site - gate.interpreter_start < gate.interpreter_bytes;
}

#endif
