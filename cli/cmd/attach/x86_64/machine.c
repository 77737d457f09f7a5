/* A stopped thread's registers and signal frame, on x86-64. */
#include "cli/cmd/attach/machine.h"

#include <cpuid.h>
#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* What the kernel has in rax while it decides whether to restart a call. */
enum { RESTART_SYS = 512, RESTART_NO_HANDLER = 514, RESTART_BLOCK = 516 };

enum { SYSCALL_BYTES = 2, DIRECTION_FLAG = 1 << 10, CONTEXT_BYTES = 1024 };
enum { XSAVE_SOFTWARE_AT = 464, XSAVE_HEADER_AT = 512, XSAVE_LEAST_BYTES = 576 };

const struct machine machine = {{NT_X86_XSTATE, NT_PRFPREG}, 7, 128, AUDIT_ARCH_X86_64};

static bool restarts(const struct user_regs_struct *general)
{
    return (long)general->orig_rax >= 0 && -general->rax >= RESTART_SYS &&
           -general->rax <= RESTART_BLOCK;
}

uint64_t machine_program_counter(const struct user_regs_struct *general)
{
    return general->rip;
}

struct sighting machine_sighting(const struct user_regs_struct *general,
                                 const struct sighting *before, const uint8_t code[16])
{
    (void)before;
    struct sighting seen = {
        .call = (long)general->orig_rax < 0 ? NO_CALL : (long)general->orig_rax,
        .arguments = {general->rdi, general->rsi, general->rdx, general->r10, general->r8},
        .stack = general->rsp,
        .code = general->rip};
    /* An earlier stop has replaced the call's number, which libc loads just before the call. */
    if (seen.call == SYS_restart_syscall && code[1] == 0xb8 && !code[4] && !code[5])
        seen.call = code[2] | code[3] << 8;
    return seen;
}

void machine_hide_interruption(struct user_regs_struct *general, const struct sighting *call)
{
    /* The kernel turns this back into EINTR if a handler is to run. */
    if (call->call != NO_CALL && (long)general->rax == -EINTR)
        general->rax = -(uint64_t)RESTART_NO_HANDLER;
}

void machine_avoid_restart_call(struct user_regs_struct *general, const uint8_t code[16])
{
    (void)code;
    if (restarts(general) && -general->rax == RESTART_BLOCK)
        general->rax = -(uint64_t)RESTART_NO_HANDLER;
}

unsigned machine_dwarf_registers(const struct user_regs_struct *r,
                                 uint64_t values[MACHINE_DWARF_REGISTERS])
{
    const uint64_t ordered[] = {r->rax, r->rdx, r->rcx, r->rbx, r->rsi, r->rdi,
                                r->rbp, r->rsp, r->r8,  r->r9,  r->r10, r->r11,
                                r->r12, r->r13, r->r14, r->r15, r->rip};
    memcpy(values, ordered, sizeof ordered);
    return sizeof ordered / sizeof *ordered;
}

/* ptrace gives room for every feature. sigreturn refuses more than the process has asked for. */
static uint32_t xsave_bytes_in_use(const uint8_t *area)
{
    static uint32_t ends[64]; /* cpuid is slow in a virtual machine */
    uint64_t in_use;
    memcpy(&in_use, area + XSAVE_HEADER_AT, sizeof in_use);
    uint32_t bytes = XSAVE_LEAST_BYTES;
    for (unsigned feature = 2, size, offset, unused; feature < 64; feature++) {
        if (!(in_use >> feature & 1))
            continue;
        if (!ends[feature] && __get_cpuid_count(0xd, feature, &size, &offset, &unused, &unused))
            ends[feature] = offset + size;
        bytes = ends[feature] > bytes ? ends[feature] : bytes;
    }
    return bytes;
}

static size_t write_vectors(uint8_t *area, const struct machine_state *state)
{
    memcpy(area, state->vectors, state->vector_bytes);
    if (state->vector_set != NT_X86_XSTATE) {
        memset(area + XSAVE_SOFTWARE_AT, 0, sizeof(struct _fpx_sw_bytes));
        return state->vector_bytes;
    }
    uint32_t bytes = xsave_bytes_in_use(area), end_mark = FP_XSTATE_MAGIC2;
    struct _fpx_sw_bytes software = {
        .magic1 = FP_XSTATE_MAGIC1, .extended_size = bytes + sizeof end_mark, .xstate_size = bytes};
    /* There ptrace has put the features that are enabled. */
    memcpy(&software.xstate_bv, area + XSAVE_SOFTWARE_AT, sizeof software.xstate_bv);
    memcpy(area + XSAVE_SOFTWARE_AT, &software, sizeof software);
    memcpy(area + bytes, &end_mark, sizeof end_mark);
    return software.extended_size;
}

size_t machine_write_frame(uint8_t frame[MACHINE_FRAME_BYTES], uint64_t address,
                           const struct machine_state *state, const struct sighting *call)
{
    struct user_regs_struct r = state->general;
    if (restarts(&r)) {
        r.rax = (uint64_t)call->call;
        r.rip -= SYSCALL_BYTES;
    }
    const uint64_t ordered[] = {r.r8,
                                r.r9,
                                r.r10,
                                r.r11,
                                r.r12,
                                r.r13,
                                r.r14,
                                r.r15,
                                r.rdi,
                                r.rsi,
                                r.rbp,
                                r.rbx,
                                r.rdx,
                                r.rax,
                                r.rcx,
                                r.rsp,
                                r.rip,
                                r.eflags,
                                r.cs | r.ss << 48};
    ucontext_t context = {.uc_stack.ss_flags = MACHINE_KEEP_SIGNAL_STACK,
                          .uc_mcontext.fpregs = (void *)(address + CONTEXT_BYTES)};
    memcpy(context.uc_mcontext.gregs, ordered, sizeof ordered);
    memcpy(&context.uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    _Static_assert(sizeof context <= CONTEXT_BYTES, "the vectors follow");
    memcpy(frame, &context, sizeof context);
    return CONTEXT_BYTES + write_vectors(frame + CONTEXT_BYTES, state);
}

void machine_aim(struct user_regs_struct *general, uint64_t code, uint64_t steps, uint64_t count,
                 uint64_t frame)
{
    general->rip = code;
    general->rsp = general->rbx = steps;
    general->r13 = count;
    general->r12 = frame;
    general->orig_rax = -1ULL; /* or the kernel would restart a call here */
    general->eflags &= ~(uint64_t)DIRECTION_FLAG;
}
