/* Callbacks that libc invokes, each ending in a jump to another function of libc's. Prints how
 * often that is called. With -DBY_ADDRESS the program also holds the function's address. */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int comparisons;

static int compare(const void *a, const void *b)
{
    comparisons = comparisons + 1;
    return strverscmp(a, b);
}

static void *copy(void *text)
{
    return strdup(text);
}

int main(void)
{
#ifdef BY_ADDRESS
    int (*volatile address)(const char *, const char *) = strverscmp;
    (void)address;
#endif
    char words[][4] = {"d", "b", "e", "a", "c"};
    qsort(words, 5, sizeof *words, compare);
    pthread_t thread;
    if (pthread_create(&thread, NULL, copy, words[0]) || pthread_join(thread, NULL))
        return 1;
    printf("%d\n", comparisons);
}
