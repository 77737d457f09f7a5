// The first instruction of load() faults, and the handler throws.
#include <signal.h>
#include <stdio.h>

static void on_fault(int number)
{
    throw number;
}

extern "C" __attribute__((noipa)) int load(const int *address)
{
    // NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the fault is the point
    return *address * 3 + 1;
}

int main()
{
    struct sigaction action = {};
    action.sa_handler = on_fault;
    action.sa_flags = SA_NODEFER;
    sigaction(SIGSEGV, &action, nullptr);
    for (int i = 0; i < 4; i++) {
        try {
            printf("%d\n", load(i % 2 ? &i : nullptr));
        } catch (int number) {
            printf("caught %d\n", number);
        }
    }
}
