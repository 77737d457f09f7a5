/* A stopped thread's registers. Meson picks the architecture's file. */
#ifndef CPROF_CLI_CMD_ATTACH_MACHINE_H
#define CPROF_CLI_CMD_ATTACH_MACHINE_H

#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/user.h>

#include "cli/model/tasks.h"

enum { MACHINE_VECTOR_BYTES = 16384, MACHINE_FRAME_BYTES = 20480, MACHINE_DWARF_REGISTERS = 32 };

/* sigreturn lets a signal stack with these flags pass, and keeps the one that the thread has. */
enum { MACHINE_KEEP_SIGNAL_STACK = 1 << 29 };

struct machine_state {
    struct user_regs_struct general;
    uint64_t signal_mask;
    int vector_set; /* which of machine.vector_sets follows */
    size_t vector_bytes;
    _Alignas(64) uint8_t vectors[MACHINE_VECTOR_BYTES];
};

extern const struct machine {
    int vector_sets[2];      /* NT_ numbers, the fuller first */
    unsigned stack_register; /* in DWARF's numbering */
    unsigned red_zone_bytes;
    uint32_t audit; /* the AUDIT_ARCH_ value that seccomp filters see */
} machine;

/* Where the thread is, and the system call that the stop has interrupted. `before` is what /proc
 * showed just before the stop, and `code` holds the 8 bytes before the program counter and the 8
 * after it. */
struct sighting machine_sighting(const struct user_regs_struct *general,
                                 const struct sighting *before, const uint8_t code[16]);

uint64_t machine_program_counter(const struct user_regs_struct *general);

/* Has a call that failed with EINTR, only because of the stop, start again. */
void machine_hide_interruption(struct user_regs_struct *general, const struct sighting *call);

/* Has a wait that the kernel would go on with by restart_syscall start again instead. */
void machine_avoid_restart_call(struct user_regs_struct *general, const uint8_t code[16]);

/* Returns how many there are. */
unsigned machine_dwarf_registers(const struct user_regs_struct *general,
                                 uint64_t values[MACHINE_DWARF_REGISTERS]);

/* Writes the signal frame by which the thread would return to `state`, for an address that is a
 * multiple of 64. Returns its size. */
size_t machine_write_frame(uint8_t frame[MACHINE_FRAME_BYTES], uint64_t address,
                           const struct machine_state *state, const struct sighting *call);

/* Sets the registers for preload/arch/errand.h. The stack lies below the steps. */
void machine_aim(struct user_regs_struct *general, uint64_t code, uint64_t steps, uint64_t count,
                 uint64_t frame);

#endif
