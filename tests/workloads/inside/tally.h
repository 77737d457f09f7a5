/* Functions count their own calls, and the program prints "NAME CALLS" for each as it ends. */
#ifndef TESTS_WORKLOADS_INSIDE_TALLY_H
#define TESTS_WORKLOADS_INSIDE_TALLY_H

#include <stdio.h>

#define KEPT __attribute__((noinline))
#define TALLY(name) __atomic_add_fetch(&name##_calls, 1, __ATOMIC_RELAXED)
#define TALLY_OF(name, shown)                                                                      \
    static long name##_calls;                                                                      \
    __attribute__((destructor)) static void print_##name(void)                                     \
    {                                                                                              \
        printf("%s %ld\n", shown, name##_calls);                                                   \
    }
#define TALLIED(name) TALLY_OF(name, #name)

#endif
