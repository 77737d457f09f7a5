/* Calls functions whose addresses it also takes, ROUNDS times for each byte of input. It ends if an
 * address is not what it was at the start. */
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ROUNDS = 100, KEPT_BYTES = 1000, BRIEF_BYTES = 24 };

static void *(*volatile first_malloc)(size_t);
static void (*volatile first_free)(void *);
static long (*volatile first_random)(void);
static void *volatile block;

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    first_malloc = malloc;
    first_free = free;
    first_random = random;
    for (char byte; write(STDOUT_FILENO, "done\n", 5) == 5 && read(STDIN_FILENO, &byte, 1) > 0;) {
        for (int i = 0; i < ROUNDS; i++) {
            /* No call's displacement then crosses a cache line. */
            __asm__(".p2align 6");
            block = malloc(KEPT_BYTES);
            block = malloc(BRIEF_BYTES);
            __asm__(".p2align 6");
            free(block);
            random();
        }
        if (first_malloc != malloc || first_free != free || first_random != random)
            return 1;
    }
}
