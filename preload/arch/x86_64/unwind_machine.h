/* What preload/unwind needs to know of x86-64. Registers go by their DWARF numbers. */
#ifndef CPROF_PRELOAD_ARCH_UNWIND_MACHINE_H
#define CPROF_PRELOAD_ARCH_UNWIND_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum {
    ARCH_FRAME_REGISTER = 6,
    ARCH_STACK_REGISTER = 7,
    ARCH_RETURN_COLUMN = 16,
    ARCH_CODE_REGISTER = 16,
    ARCH_REGISTERS = 17,
    /* What a call pushes. */
    ARCH_CALL_BYTES = 8,
    /* Whether the saved frame pointer and the return address lie at the top of their frame. */
    ARCH_RECORD_ENDS_FRAME = 1,
    /* From the stack pointer that a handler returns with to its ucontext_t. */
    ARCH_SIGNAL_CONTEXT_AT = 0,
    /* What the PLT pushes for the lazy resolver, if tables are known to leave that out. */
    ARCH_UNLISTED_PLT_BYTES = 0,
    /* How much code the tests below look at. */
    ARCH_CODE_BYTES = 9,
    /* From the start of the code that a handler returns to, to its system call. */
    ARCH_SIGRETURN_CALL_AT = 7,
};

/* The registers that a function keeps for its caller, the frame pointer first. */
static const uint8_t arch_kept_registers[] = {6, 3, 12, 13, 14, 15};

/* Where a ucontext_t has a register. */
static inline size_t arch_context_offset(unsigned number)
{
    static const uint8_t places[ARCH_REGISTERS] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
        REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP};
    return offsetof(ucontext_t, uc_mcontext.gregs) + places[number] * sizeof(greg_t);
}

/* Stores the kept registers, the stack pointer and the code address, as they are at one instant. */
static inline __attribute__((always_inline)) void arch_store_registers(uintptr_t *values)
{
    __asm__ volatile("mov %%rbx, 3*8(%0); mov %%rbp, 6*8(%0); mov %%rsp, 7*8(%0);"
                     "mov %%r12, 12*8(%0); mov %%r13, 13*8(%0); mov %%r14, 14*8(%0);"
                     "mov %%r15, 15*8(%0); lea 0(%%rip), %%rax; mov %%rax, 16*8(%0)"
                     :
                     : "D"(values)
                     : "rax", "memory");
}

static inline bool arch_is_sigreturn(const uint8_t *code)
{
    return !memcmp(code, "\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9); /* mov $15, %rax; syscall */
}

/* Whether code that has no table, and is about to run, plainly has no frame either: a function's
 * first or last instruction, or the jump of a PLT entry. */
static inline bool arch_is_frameless(const uint8_t *code)
{
    enum { PUSH_RBP = 0x55, RET = 0xc3 };
    return code[0] == PUSH_RBP || code[0] == RET || !memcmp(code, "\xf3\x0f\x1e\xfa", 4) ||
           !memcmp(code, "\xff\x25", 2) || !memcmp(code, "\xf2\xff\x25", 3);
}

/* Whether the PLT has pushed ARCH_UNLISTED_PLT_BYTES, by the code before what is about to run. */
static inline bool arch_plt_has_pushed(const uint8_t *code)
{
    (void)code;
    return false;
}

#endif
