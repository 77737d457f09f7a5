// starts FUNCTION...: calls each with 0 to 9, and prints the results.
// starts --step FUNCTION...: meanwhile walks the stack at every instruction (x86-64).
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unwind.h>

static void *origin;
static long steps, lost;

static _Unwind_Reason_Code visit(_Unwind_Context *context, void *found)
{
    *(bool *)found |= (void *)_Unwind_GetIP(context) == origin;
    return _URC_NO_REASON;
}

static void on_step(int)
{
    bool found = false;
    _Unwind_Backtrace(visit, &found);
    steps++;
    lost += !found;
}

__attribute__((noinline)) static void set_stepping(bool steps)
{
#ifdef __x86_64__
    enum { TRAP_FLAG = 0x100 };
    // gcc writes no unwind rules for these pushes, so they need a frame pointer.
    __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
    unsigned long flags = __builtin_ia32_readeflags_u64();
    __builtin_ia32_writeeflags_u64(steps ? flags | TRAP_FLAG : flags & ~TRAP_FLAG);
#else
    (void)steps;
#endif
}

__attribute__((noinline)) static int call(int (*function)(int), int argument, bool stepping)
{
    origin = __builtin_return_address(0);
    set_stepping(stepping);
    volatile int result = function(argument);
    set_stepping(false);
    return result;
}

int main(int argc, char **argv)
{
    bool stepping = argc > 1 && !strcmp(argv[1], "--step");
    signal(SIGTRAP, on_step);
    for (int i = 1 + stepping; i < argc; i++) {
        auto function = (int (*)(int))dlsym(RTLD_DEFAULT, argv[i]);
        for (int argument = 0; argument < 10; argument++)
            printf("%s %d\n", argv[i], call(function, argument, stepping && argument == 9));
    }
    printf("stepped=%d lost=%ld\n", steps > 0, lost);
}
