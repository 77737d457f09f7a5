#include "preload/cpu/signal_stack.h"

#include <errno.h>
#include <stddef.h>

#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/sys/signals.h"

static stack_t describe(struct signal_stack *stack)
{
    return (stack_t){.ss_sp = stack->bytes, .ss_size = sizeof stack->bytes};
}

struct signal_stack *signal_stack_recognise(const stack_t *described)
{
    if (described->ss_size != SIGNAL_STACK_BYTES)
        return NULL;
    struct signal_stack *stack =
        (void *)((char *)described->ss_sp - offsetof(struct signal_stack, bytes));
    return stack->self == stack ? stack : NULL;
}

bool signal_stack_arm(struct signal_stack *stack)
{
    stack_t ours = describe(stack), earlier;
    stack->self = stack;
    if (KERNEL(sigaltstack, &ours, &earlier))
        return false;
    /* SS_AUTODISARM brings a stack back as a handler returns, which is the kernel's to do. */
    if (earlier.ss_flags & ~SS_DISABLE) {
        KERNEL(sigaltstack, &earlier, NULL);
        return false;
    }
    if (earlier.ss_sp != ours.ss_sp)
        stack->programs = earlier;
    return true;
}

void signal_stack_mend(struct signal_stack *stack, ucontext_t *context)
{
    if (context->uc_stack.ss_size)
        return;
    stack->programs = (stack_t){.ss_flags = SS_DISABLE};
    context->uc_stack = describe(stack);
}

static stack_t programs_view(const struct signal_stack *stack)
{
    stack_t view = stack->programs;
    if (signal_stack_holds(&view, ARCH_CALL_POSITION()))
        view.ss_flags = SS_ONSTACK;
    return view;
}

/* The kernel judges the arguments, and has the program's stack for a moment. */
static int replace(signal_stack_function *real, struct signal_stack *stack, const stack_t *wanted,
                   stack_t *earlier, bool *is_lost)
{
    stack_t view = programs_view(stack);
    if (view.ss_flags == SS_ONSTACK) {
        errno = EPERM;
        return -1;
    }
    uint64_t mask = signals_block(SIGNALS_ALL);
    int result = real(wanted, earlier);
    if (!result && earlier)
        *earlier = view;
    if (is_lost && (!result || errno == EFAULT))
        *is_lost = !signal_stack_arm(stack);
    signals_restore(mask);
    return result;
}

int signal_stack_change(signal_stack_function *real, const stack_t *wanted, stack_t *earlier,
                        bool *is_lost)
{
    stack_t current;
    struct signal_stack *stack;
    if (!wanted) {
        int result = real(NULL, earlier);
        if (!result && earlier && (stack = signal_stack_recognise(earlier)))
            *earlier = programs_view(stack);
        return result;
    }
    if (real(NULL, &current) || !(stack = signal_stack_recognise(&current)))
        return real(wanted, earlier);
    return replace(real, stack, wanted, earlier, is_lost);
}
