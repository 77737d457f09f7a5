#include <execinfo.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "tests/hazards/hazard.h"
#include "tests/hazards/spin.h"

enum { SPIN_MS = 15, STACK_BYTES = 64 << 10 };
static const int autodisarm = (int)(1U << 31);

static char *volatile callers_frame;
static stack_t chosen;
static sigjmp_buf escape;

static void handle(int number, void (*handler)(int, siginfo_t *, void *))
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigaction(number, &action, NULL);
}

static void choose_stack(char *bytes, size_t size, int flags)
{
    chosen = (stack_t){.ss_sp = bytes, .ss_size = size, .ss_flags = flags};
    if (sigaltstack(&chosen, NULL))
        printf("refused: %s\n", strerror(errno));
}

static char *map(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void print_stack(void)
{
    stack_t by_libc, by_syscall;
    sigaltstack(NULL, &by_libc);
    syscall(SYS_sigaltstack, NULL, &by_syscall);
    printf("  flags %#x %#x, size %zu %zu, as chosen %d\n", by_libc.ss_flags, by_syscall.ss_flags,
           by_libc.ss_size, by_syscall.ss_size, by_libc.ss_sp == chosen.ss_sp);
}

static void tell_place(int number, siginfo_t *info, void *context)
{
    char *here = __builtin_frame_address(0);
    const stack_t *told = &((ucontext_t *)context)->uc_stack;
    printf("signal %d %d: below its caller %d, on the chosen %d, context agrees %d\n", number,
           info->si_signo, (size_t)(callers_frame - here) < STACK_BYTES,
           (size_t)(here - (char *)chosen.ss_sp) < chosen.ss_size,
           told->ss_sp == chosen.ss_sp && told->ss_size == chosen.ss_size);
    spin_ms(SPIN_MS);
    print_stack();
    printf("  can set it: %d\n", !sigaltstack(&chosen, NULL));
}

static void raise_two_together(void)
{
    sigset_t both;
    sigemptyset(&both);
    for (int number = SIGUSR1; number <= SIGUSR2; number += SIGUSR2 - SIGUSR1) {
        sigaddset(&both, number);
        sigprocmask(SIG_BLOCK, &both, NULL);
        handle(number, tell_place);
        raise(number);
    }
    callers_frame = __builtin_frame_address(0);
    sigprocmask(SIG_UNBLOCK, &both, NULL);
    print_stack();
}

static void *with_and_without_a_stack(void *argument)
{
    chosen = (stack_t){.ss_flags = SS_DISABLE};
    raise_two_together();
    choose_stack(map(STACK_BYTES), STACK_BYTES, 0);
    raise_two_together();
    choose_stack(NULL, 0, SS_DISABLE);
    print_stack();
    mark();
    return argument;
}

static void use_much_stack(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    volatile char bytes[1 << 20];
    for (size_t i = sizeof bytes; i; i -= 512)
        bytes[i - 1] = (char)number;
    void *frames[32];
    int count = backtrace(frames, 32), reaches = 0;
    for (int i = 0; i < count; i++)
        reaches |= frames[i] == callers_frame;
    printf("a backtrace passes the signal: %d\n", reaches);
}

static __attribute__((noinline)) void deep_handler(void)
{
    callers_frame = __builtin_return_address(0);
    handle(SIGUSR1, use_much_stack);
    raise(SIGUSR1);
    __asm__ volatile("");
}

static void compute(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info, (void)context;
    spin_ms(SPIN_MS);
}

/* It has room for one frame, and is never written but for the program's own signals. */
static void tight_then_freed_stack(void)
{
    size_t size = (getauxval(AT_MINSIGSTKSZ) ?: 8192) + 1024;
    char *bytes = map(size);
    choose_stack(bytes, size, 0);
    spin_ms(SPIN_MS);
    printf("untouched %d\n", !bytes[0] && !memcmp(bytes, bytes + 1, size - 1));
    handle(SIGUSR1, compute);
    raise(SIGUSR1);
    munmap(bytes, size);
    spin_ms(SPIN_MS);
}

static void jump_out(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    siglongjmp(escape, number);
}

static __attribute__((noinline)) int recurse(volatile char *above)
{
    volatile char bytes[256];
    bytes[0] = *above;
    return bytes[0] ? recurse(bytes) + bytes[0] : 0;
}

static __attribute__((noinline)) void overflow(void)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
    handle(SIGSEGV, jump_out);
    if (!sigsetjmp(escape, 1))
        recurse(&(char){1});
    puts("survived an overflow");
}

/* The jump goes to a lower address, which the checked jump allows only from a signal stack. */
static void overflow_with_a_stack(void)
{
    char bytes[STACK_BYTES];
    choose_stack(bytes, sizeof bytes, 0);
    overflow();
    choose_stack(NULL, 0, SS_DISABLE);
}

static void disarming_stack(void)
{
    choose_stack(map(STACK_BYTES), STACK_BYTES, autodisarm);
    raise_two_together();
}

static void mistakes(void)
{
    choose_stack(map(STACK_BYTES), 16, 0);
    choose_stack(map(STACK_BYTES), STACK_BYTES, 0x40);
    printf("%d %d\n", sigaltstack((stack_t *)8, NULL), sigaltstack(NULL, (stack_t *)8));
    print_stack();
    struct sigaction earlier;
    handle(SIGUSR1, compute);
    sigaction(SIGUSR1, NULL, &earlier);
    printf("own handler: %d, flags %#x\n", earlier.sa_sigaction == compute,
           earlier.sa_flags & (SA_ONSTACK | SA_SIGINFO));
    printf("from signal(): %d\n", (void *)signal(SIGUSR1, SIG_DFL) == (void *)compute);
}

static volatile double spoiled;

static void spoil_registers(int number, siginfo_t *info, void *context)
{
    (void)info, (void)context;
    spoiled = spoiled * 0.5 + number;
}

static void keep_registers(void)
{
    handle(SIGALRM, spoil_registers);
    ualarm(100, 100);
    double sum = 0;
    for (long i = 1; i < 10000000; i++)
        sum += 1.0 / (double)i;
    ualarm(0, 0);
    printf("%a\n", sum);
}

int main(void)
{
    with_and_without_a_stack(NULL);
    in_thread(with_and_without_a_stack);
    in_child("deep handler", deep_handler);
    in_child("tight stack", tight_then_freed_stack);
    in_child("overflow", overflow);
    in_child("overflow with a stack", overflow_with_a_stack);
    in_child("disarming stack", disarming_stack);
    in_child("mistakes", mistakes);
    in_child("registers", keep_registers);
    return 0;
}
