/* Entry thunks and return stubs: how a call with no known prototype reaches the recorder.
 *
 *   caller -> slot -> thunk -> stub_enter -> stub: call the target -> stub_leave -> caller
 *
 * A thunk belongs to one hook, and a stub to one return address. A stub's entry in stub_sites
 * never changes once it is in use, so control flow depends on no per-thread state.
 *
 * The last thunks are for C++'s operators, whose prototypes are known. They jump to
 * stub_enter_operator, which wraps the call. */
#ifndef CPROF_PRELOAD_ARCH_STUBS_H
#define CPROF_PRELOAD_ARCH_STUBS_H

#define THUNK_COUNT 65536
#define OPERATOR_THUNK_COUNT 4096
#define STATIC_THUNK_COUNT (THUNK_COUNT + OPERATOR_THUNK_COUNT)
#define THUNK_BYTES 16
#define STUB_COUNT 196608
#define STUB_SITE_BYTES 24
#define HOOK_BYTES 56
#define LATE_THUNK_BYTES 32

/* The loader's functions that the library exports, as their entries name them in stub_call.hook. */
#define ENTRY_DLOPEN (-1)
#define ENTRY_DLMOPEN (-2)
#define ENTRY_DLSYM (-3)
#define ENTRY_DLVSYM (-4)

/* In stub_machine.h:
 *   struct stub_call        a call on its way in, which ends at the caller's stack pointer:
 *       hook                a thunk's index, an ENTRY_ value, or the word of a late thunk
 *       arguments           the first, or for stub_enter_slowly the first three
 *       site                the return address
 *       next, target        set on the way out: the stub to take, and what that calls;
 *                           volatile, or gcc takes a store there for one to a dead frame
 *   STUB_BYTES              the size of a stub, a power of two
 *   STUB_LEAVE_BYTES        from stub_leave's call position up to the traced call's
 *   STUB_SITE_REGISTER      the DWARF register that has the return address in the bridge's frame
 *   RELOCATION_CALL, RELOCATION_GOT, RELOCATION_WORD, RELOCATION_RELATIVE, RELOCATION_COPY
 *   arch_symbol_is_hookable(symbol)
 *   arch_call_slot(a, b, c, target, slot)   calls what `slot` held, as its PLT entry would, which
 *                           the loader counts on if it is not bound yet */
#include "stub_machine.h"

#ifndef __ASSEMBLER__

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct stub_site {
    uintptr_t address;
    const void *bridge;   /* stub_bridge: what unwinders take for the stub's caller */
    uint32_t children[2]; /* free for whoever hands the stubs out */
};
_Static_assert(sizeof(struct stub_site) == STUB_SITE_BYTES, "the stubs index the table");

#pragma GCC visibility push(hidden)

extern char stub_thunks[STATIC_THUNK_COUNT][THUNK_BYTES];

/* Room for what each thunk stands for, away from the variables that every process touches. */
extern char stub_hooks[STATIC_THUNK_COUNT * HOOK_BYTES] __attribute__((aligned(64)));

/* Stub 0 is special: it jumps to the target, which then returns straight to the caller. */
extern char stub_pool[STUB_COUNT][STUB_BYTES];
extern struct stub_site stub_sites[STUB_COUNT];

/* As a call's `next`, this passes it to stub_enter_slowly. */
extern char stub_retry[];

/* A personality routine that resumes in the bridge's frame passes the exception and the return
 * address in the first two exception registers. The bridge then calls stub_resume. */
extern char stub_bridge[];
extern void *stub_resume;

/* Calls an operator as arch_call_slot() would. Meanwhile `position` lies at the operator's own call
 * position, and an exception meets operator_personality(). */
uintptr_t stub_call_operator(uintptr_t a, uintptr_t b, uintptr_t c, void *target, void **slot,
                             uintptr_t position);
extern char stub_operator_return[];

/* Writes a thunk of LATE_THUNK_BYTES that goes to stub_enter_slowly with `word` as its hook. */
void arch_write_thunk(void *code, intptr_t word);

/* What a module's code does with addresses in two ranges: a bit for each byte from `start`. */
struct code_marks {
    uintptr_t start;
    uintptr_t code, code_bytes; /* a set bit: the code takes this address */
    uintptr_t got, got_bytes;   /* a slot's first bit: it is read; its second: called through */
    uint8_t *bits;
};

/* Errs on the side of addresses that are taken and slots that are read. */
void arch_scan_code(struct code_marks *marks, const uint8_t *code, size_t size);

/* The thunks and stubs call these, which preload/hook defines. The struct stub_call lies at the
 * call position of the first two. */
ARCH_KEEPS_REGISTERS void stub_enter(void);
ARCH_KEEPS_REGISTERS void stub_enter_slowly(void);
ARCH_KEEPS_REGISTERS void stub_leave(void);
uintptr_t stub_enter_operator(uintptr_t a, uintptr_t b, uintptr_t c, size_t index);

#pragma GCC visibility pop

static inline void code_mark(struct code_marks *marks, uintptr_t address)
{
    marks->bits[(address - marks->start) / 8] |= 1 << (address - marks->start) % 8;
}

static inline bool code_is_marked(const struct code_marks *marks, uintptr_t address)
{
    return marks->bits[(address - marks->start) / 8] >> (address - marks->start) % 8 & 1;
}

/* Whether a return address lies in a return stub: the call is a traced function's tail call. */
static inline bool arch_is_stub(uintptr_t address)
{
    return address - (uintptr_t)stub_pool < sizeof stub_pool;
}

/* Whether a call with this return address is the tail call of a wrapped operator. */
static inline bool arch_is_operator_tail(uintptr_t address)
{
    return address == (uintptr_t)stub_operator_return;
}

/* The real return address behind a return stub, or `address` itself if it is none. */
static inline uintptr_t arch_real_site(uintptr_t address)
{
    if (!arch_is_stub(address))
        return address;
    return stub_sites[(address - (uintptr_t)stub_pool) / STUB_BYTES].address;
}

#endif
#endif
