/* What each architecture provides. Meson puts its folder on the include path. */
#ifndef CPROF_PRELOAD_ARCH_ARCH_H
#define CPROF_PRELOAD_ARCH_ARCH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Inline in machine.h:
 *   uint64_t arch_ticks(void)                  reads the counter
 *   long arch_syscall(number, a, b, c, d, e, f)
 *   ARCH_CALL_POSITION()    where the current function was called: the same value for all calls
 *                           from one frame, lower for deeper ones, a multiple of 8
 *   uintptr_t arch_code_address(void *)        a return address without its signature
 *   uintptr_t arch_jump_position(const void *) the call position of a jmp_buf's setjmp
 *   void *arch_resolve_ifunc(void *resolver)
 *   ARCH_CLOCK_SOURCE       the kernel's name for the counter; "" if it can always be trusted
 *   ARCH_AUDIT              the AUDIT_ARCH_ value that seccomp filters see
 *
 * In clone_machine.h:
 *   bool arch_thread_pointer(hwcap2, may_call_kernel, uintptr_t *)   reads the register itself, and
 *                           no memory through it; false if that cannot be done
 *   ARCH_LARGEST_PAGE       the largest page size that a kernel can have
 *   ARCH_CLONE_TLS_COMES_LAST   whether the clone system call takes it after the child's tid
 *
 * In valgrind_machine.h:
 *   void arch_tell_valgrind(const uintptr_t request[6])   a client request; on a real processor,
 *                           a few instructions with no effect
 */
#include "clone_machine.h"
#include "machine.h"
#include "preload/arch/stubs.h"
#include "valgrind_machine.h"

/* Calls `function` with the vector and floating-point registers saved. A probe that was entered
 * from a return stub needs this around any code that cprof did not compile. Uses 3 KiB of stack. */
void arch_call_saving_vectors(void (*function)(void *), void *argument);

void arch_call_on_stack(void (*function)(void *), void *argument, void *stack_end);

/* The same for a function of up to four words, whose result it returns. */
long arch_call_words_on_stack(long a, long b, long c, long d,
                              long (*function)(long, long, long, long), void *stack_end);

#endif
