#include "preload/cpu/relay.h"

#include <string.h>

#include "common/base/kernel.h"
#include "preload/arch/arch.h"
#include "preload/arch/signals.h"
#include "preload/cpu/signal_stack.h"
#include "preload/sys/attachment.h"
#include "preload/sys/signals.h"

/* The return from a signal sets the stack that its frame describes, but lets an error pass. So a
 * frame can show the program's stack, with a flag that no kernel knows, and ours stays. */
enum { UNKNOWN_STACK_FLAG = 1 << 29 };

static void *handlers[ARCH_RELAYS];

/* Go asks the kernel itself for each thread's stack, finds ours, and insists on running there. */
static bool program_adopts_stacks;

/* Its runtime takes every fault in just this way. */
static bool is_action_of_go(int number, unsigned long flags, uint64_t mask)
{
    return number == SIGFPE &&
           (flags & ~KERNEL_SA_RESTORER) == (SA_SIGINFO | SA_ONSTACK | SA_RESTART) &&
           (mask | SIGNAL_BIT(32) | SIGNAL_BIT(33)) == SIGNALS_ALL;
}

void *relay_for(int number, void *handler, unsigned long flags, uint64_t mask)
{
    /* An attachment gives no thread a signal stack. */
    if (attachment.number || !(flags & SA_ONSTACK) || handler == SIG_DFL || handler == SIG_IGN ||
        relay_handler(handler) != handler)
        return handler;
    if (is_action_of_go(number, flags, mask))
        __atomic_store_n(&program_adopts_stacks, true, __ATOMIC_RELAXED);
    for (size_t i = 0; i < ARCH_RELAYS; i++) {
        /* The system call that installs the relay orders this before any use. */
        void *found = NULL;
        if (__atomic_compare_exchange_n(&handlers[i], &found, handler, false, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED) ||
            found == handler)
            return (void *)(arch_relays + i * ARCH_RELAY_BYTES);
    }
    return handler;
}

/* ARCH_RELAYS or more if no relay starts there. */
static uintptr_t index_at(uintptr_t code)
{
    uintptr_t offset = code - (uintptr_t)arch_relays;
    return offset % ARCH_RELAY_BYTES ? ARCH_RELAYS : offset / ARCH_RELAY_BYTES;
}

void *relay_handler(void *handler)
{
    uintptr_t index = index_at((uintptr_t)handler);
    return index < ARCH_RELAYS ? handlers[index] : handler;
}

static ucontext_t *context_in(uintptr_t frame)
{
    return (ucontext_t *)(frame + ARCH_CALL_BYTES + ARCH_SIGNAL_CONTEXT_AT);
}

static uintptr_t *register_in(ucontext_t *context, unsigned number)
{
    return (uintptr_t *)((char *)context + arch_context_offset(number));
}

/* As the kernel does when a frame does not fit. */
static void die_of_overflow(void)
{
    uint64_t fault = SIGNAL_BIT(SIGSEGV);
    KERNEL(rt_sigaction, SIGSEGV, &(struct kernel_action){0}, NULL, sizeof fault);
    KERNEL(rt_sigprocmask, SIG_UNBLOCK, &fault, NULL, sizeof fault);
    KERNEL(tgkill, KERNEL(getpid), KERNEL(gettid), SIGSEGV);
}

/* Copies a frame that lies below `end`. The distance keeps the alignment of the vector registers.
 */
static intptr_t move_frame(const stack_t *programs, uintptr_t frame, uintptr_t end)
{
    uintptr_t position = *register_in(context_in(frame), ARCH_STACK_REGISTER) - ARCH_RED_ZONE_BYTES;
    if (programs->ss_size && !signal_stack_holds(programs, position))
        position = (uintptr_t)programs->ss_sp + programs->ss_size;
    intptr_t shift = (intptr_t)(position - end) & -64;
    if (programs->ss_size && !signal_stack_holds(programs, frame + (uintptr_t)shift))
        die_of_overflow();
    memcpy((char *)frame + shift, (const char *)frame, end - frame);
    ucontext_t *moved = context_in(frame + (uintptr_t)shift);
    arch_shift_frame(moved, shift);
    moved->uc_stack = *programs;
    moved->uc_stack.ss_flags |= UNKNOWN_STACK_FLAG;
    return shift;
}

/* Signals that come together are stacked before any handler runs. This does the work of a relay
 * that a signal has interrupted at its very start. */
static void finish_interrupted_relay(ucontext_t *context)
{
    uintptr_t *code = register_in(context, ARCH_CODE_REGISTER), index = index_at(*code);
    if (index >= ARCH_RELAYS)
        return;
    struct relay_jump jump = relay_place_frame(*register_in(context, ARCH_STACK_REGISTER), index);
    *code = (uintptr_t)jump.handler;
    for (size_t i = 0; i < sizeof arch_frame_registers; i++)
        *register_in(context, arch_frame_registers[i]) += (uintptr_t)jump.shift;
}

struct relay_jump relay_place_frame(uintptr_t frame, unsigned index)
{
    struct relay_jump jump = {handlers[index], 0};
    ucontext_t *context = context_in(frame);
    const stack_t *ours = &context->uc_stack;
    const struct signal_stack *stack;
    if (__atomic_load_n(&program_adopts_stacks, __ATOMIC_RELAXED) ||
        !signal_stack_holds(ours, frame) || !(stack = signal_stack_recognise(ours)))
        return jump;
    uintptr_t end = *register_in(context, ARCH_STACK_REGISTER);
    if (signal_stack_holds(ours, end))
        finish_interrupted_relay(context);
    else
        end = (uintptr_t)ours->ss_sp + ours->ss_size;
    if (!signal_stack_holds(ours, *register_in(context, ARCH_STACK_REGISTER)))
        jump.shift = move_frame(&stack->programs, frame, end);
    return jump;
}
