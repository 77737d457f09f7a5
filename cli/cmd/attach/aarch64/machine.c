/* By the time of a stop, this kernel has already stepped back to a call that it will restart, and
 * has forgotten which call it was in. */
#include "cli/cmd/attach/machine.h"

#include <elf.h>
#include <errno.h>
#include <linux/audit.h>
#include <string.h>
#include <ucontext.h>

#define SVC_INSTRUCTION 0xd4000001U
#define LOAD_NUMBER_INSTRUCTION 0xd2800008U /* movz x8, #0 */
#define IMMEDIATE_BITS (0xffffU << 5)

enum { INSTRUCTION_BYTES = 4, NUMBER_REGISTER = 8, BRANCH_TYPE = 3 << 10, VECTORS = 32 };

/* The start of NT_ARM_SVE. Without the flag for SVE registers, a user_fpsimd_struct follows. */
struct scalable_header {
    uint32_t size, most_size;
    uint16_t vector_bytes, most_vector_bytes, flags, reserved;
};

const struct machine machine = {{NT_ARM_SVE, NT_PRFPREG}, 31, 0, AUDIT_ARCH_AARCH64};

uint64_t machine_program_counter(const struct user_regs_struct *general)
{
    return general->pc;
}

struct sighting machine_sighting(const struct user_regs_struct *general,
                                 const struct sighting *before, const uint8_t code[16])
{
    uint32_t words[4];
    memcpy(words, code, sizeof words);
    struct sighting seen = {.call = NO_CALL, .stack = general->sp, .code = general->pc};
    memcpy(seen.arguments, general->regs, sizeof seen.arguments);
    if (words[2] == SVC_INSTRUCTION)
        seen.call = (long)general->regs[NUMBER_REGISTER];
    else if (words[1] == SVC_INSTRUCTION && before->code == seen.code &&
             before->stack == seen.stack)
        seen = *before; /* its result has replaced the first argument */
    return seen;
}

void machine_hide_interruption(struct user_regs_struct *general, const struct sighting *call)
{
    if (call->call == NO_CALL || (long)general->regs[0] != -EINTR ||
        call->arguments[0] == general->regs[0])
        return;
    general->regs[0] = call->arguments[0];
    general->pc -= INSTRUCTION_BYTES;
}

/* The kernel has made up its mind, unless the program counter changes. A step back over the
 * instruction that loads the call's number does no harm. */
void machine_avoid_restart_call(struct user_regs_struct *general, const uint8_t code[16])
{
    uint32_t words[4];
    memcpy(words, code, sizeof words);
    if (words[2] == SVC_INSTRUCTION && (words[1] & ~IMMEDIATE_BITS) == LOAD_NUMBER_INSTRUCTION)
        general->pc -= INSTRUCTION_BYTES;
}

unsigned machine_dwarf_registers(const struct user_regs_struct *general,
                                 uint64_t values[MACHINE_DWARF_REGISTERS])
{
    memcpy(values, general->regs, sizeof general->regs);
    values[machine.stack_register] = general->sp;
    return MACHINE_DWARF_REGISTERS;
}

/* Of scalable registers, these are the low 128 bits. */
static struct user_fpsimd_struct plain_vectors(const struct machine_state *state)
{
    struct user_fpsimd_struct plain = {0};
    struct scalable_header header = {0};
    const uint8_t *bytes = state->vectors;
    if (state->vector_set == NT_ARM_SVE) {
        memcpy(&header, bytes, sizeof header);
        bytes += sizeof header;
    }
    if (!(header.flags & 1))
        return *(struct user_fpsimd_struct *)memcpy(&plain, bytes, sizeof plain);
    size_t each = header.vector_bytes, predicates = 17 * each / 8;
    for (size_t i = 0; i < VECTORS; i++)
        memcpy(&plain.vregs[i], bytes + i * each, sizeof *plain.vregs);
    bytes += (VECTORS * each + predicates + 15) & ~(size_t)15;
    memcpy(&plain.fpsr, bytes, sizeof plain.fpsr);
    memcpy(&plain.fpcr, bytes + sizeof plain.fpsr, sizeof plain.fpcr);
    return plain;
}

size_t machine_write_frame(uint8_t frame[MACHINE_FRAME_BYTES], uint64_t address,
                           const struct machine_state *state, const struct sighting *call)
{
    (void)address;
    (void)call;
    struct {
        siginfo_t info;
        ucontext_t context;
    } whole = {.context.uc_stack.ss_flags = MACHINE_KEEP_SIGNAL_STACK};
    mcontext_t *registers = &whole.context.uc_mcontext;
    memcpy(registers->regs, state->general.regs, sizeof registers->regs);
    registers->sp = state->general.sp;
    registers->pc = state->general.pc;
    registers->pstate = state->general.pstate;
    memcpy(&whole.context.uc_sigmask, &state->signal_mask, sizeof state->signal_mask);
    struct user_fpsimd_struct plain = plain_vectors(state);
    struct fpsimd_context record = {
        .head = {FPSIMD_MAGIC, sizeof record}, .fpsr = plain.fpsr, .fpcr = plain.fpcr};
    memcpy(record.vregs, plain.vregs, sizeof record.vregs);
    memcpy(registers->__reserved, &record, sizeof record);
    memcpy(frame, &whole, sizeof whole);
    return sizeof whole;
}

void machine_aim(struct user_regs_struct *general, uint64_t code, uint64_t steps, uint64_t count,
                 uint64_t frame)
{
    general->pc = code;
    general->sp = general->regs[19] = steps;
    general->regs[20] = count;
    general->regs[21] = frame;
    general->pstate &= ~(uint64_t)BRANCH_TYPE;
}
