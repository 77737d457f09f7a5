/* Threads share the stacks, so there are only as many as have been in use at one time. */
#include "preload/sys/side_stack.h"

#include "preload/arch/arch.h"
#include "preload/sys/arena.h"
#include "preload/sys/compiler.h"
#include "preload/sys/signals.h"

/* The header comes last, to share a page with the part that is used. */
struct side_stack {
    char bytes[SIDE_STACK_BYTES];
    _Alignas(64) struct side_stack *next;
    bool taken;
};

static struct side_stack first_stack, *stacks = &first_stack;

static struct side_stack *first(void)
{
    /* Pairs with the release in add(): a listed stack has its link. */
    return __atomic_load_n(&stacks, __ATOMIC_ACQUIRE);
}

static bool is_on_one(uintptr_t position)
{
    for (const struct side_stack *stack = first(); stack; stack = stack->next)
        if (position - (uintptr_t)stack->bytes <= sizeof stack->bytes)
            return true;
    return false;
}

static struct side_stack *add(void)
{
    struct side_stack *stack = arena_claim(sizeof *stack);
    if (!stack)
        return NULL;
    stack->taken = true;
    stack->next = first();
    while (!__atomic_compare_exchange_n(&stacks, &stack->next, stack, true, __ATOMIC_RELEASE,
                                        __ATOMIC_ACQUIRE)) {
    }
    return stack;
}

static NOINLINE struct side_stack *take(void)
{
    /* Pairs with the release in switch_and_call(): the last user has left. */
    for (struct side_stack *stack = first(); stack; stack = stack->next)
        if (!__atomic_exchange_n(&stack->taken, true, __ATOMIC_ACQUIRE))
            return stack;
    return add();
}

INLINE long switch_and_call(long a, long b, long c, long d, side_stack_function *function)
{
    struct side_stack *stack = take();
    if (!stack)
        return function(a, b, c, d);
    long result = arch_call_words_on_stack(a, b, c, d, function, stack->bytes + SIDE_STACK_BYTES);
    __atomic_store_n(&stack->taken, false, __ATOMIC_RELEASE);
    return result;
}

long side_stack_call_blocked(long a, long b, long c, long d, side_stack_function *function)
{
    return is_on_one(ARCH_CALL_POSITION()) ? function(a, b, c, d)
                                           : switch_and_call(a, b, c, d, function);
}

long side_stack_call(long a, long b, long c, long d, side_stack_function *function)
{
    if (is_on_one(ARCH_CALL_POSITION()))
        return function(a, b, c, d);
    uint64_t mask = signals_block(SIGNALS_ALL & ~SIGNALS_OF_FAULTS);
    if (mask == SIGNALS_ALL)
        return function(a, b, c, d);
    long result = switch_and_call(a, b, c, d, function);
    signals_restore(mask);
    return result;
}
