/* The alternate stack on which a thread takes samples, since its own may have no room for a signal
 * frame. The kernel knows of that one alone. The one that the program sets is only noted here, and
 * preload/cpu/relay.h moves the program's handlers to where they would have run.
 * Async-signal-safe. */
#ifndef CPROF_PRELOAD_CPU_SIGNAL_STACK_H
#define CPROF_PRELOAD_CPU_SIGNAL_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

/* Go's runtime adopts any stack that it finds, and wants 32 KiB. The odd size marks it as ours. */
enum { SIGNAL_STACK_BYTES = (64 << 10) - 5 * 64 };

#define SIGNAL_STACK_LOST "a thread has a signal stack that must stay the kernel's"

struct signal_stack {
    stack_t programs;
    const struct signal_stack *self;
    _Alignas(64) char bytes[SIGNAL_STACK_BYTES];
};

/* Gives the calling thread this stack. False, with nothing changed, if that cannot be done. */
bool signal_stack_arm(struct signal_stack *stack);

/* Ours, if that is what the kernel has described; else NULL. It reads no thread-local variable. */
struct signal_stack *signal_stack_recognise(const stack_t *described);

/* Has the return from a signal bring the stack back, if something unseen has disabled it. */
void signal_stack_mend(struct signal_stack *stack, ucontext_t *context);

static inline bool signal_stack_holds(const stack_t *stack, uintptr_t position)
{
    return position - 1 - (uintptr_t)stack->ss_sp < stack->ss_size;
}

/* sigaltstack() as the program would see it alone, made through the real one. Sets `is_lost` if the
 * program's stack has had to take the place of ours; with NULL for that, it always does. */
typedef int signal_stack_function(const stack_t *wanted, stack_t *earlier);
int signal_stack_change(signal_stack_function *real, const stack_t *wanted, stack_t *earlier,
                        bool *is_lost);

#endif
