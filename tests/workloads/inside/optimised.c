/* The shapes that an optimiser gives to C functions. What they compute goes to stderr. */
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>

#include "tally.h"

static volatile int sink;
static jmp_buf escape;

TALLIED(own_leaf)
KEPT static long own_leaf(long x)
{
    TALLY(own_leaf);
    return x * 3 + 1;
}

/* With -fipa-ra these values stay in scratch and vector registers across the call. */
TALLIED(own_pressed)
KEPT static double own_pressed(long a, long b, long c, long d, double x, double y)
{
    TALLY(own_pressed);
    for (int i = 0; i < 10; i++) {
        a += own_leaf(b) ^ c;
        b += c * d;
        c += a >> 3;
        x = x * 0.5 + y + (double)(a & 7);
        a &= 0xffff, b &= 0xffff, c &= 0xffff;
    }
    return x + y + (double)(a + b + c + d);
}

TALLIED(own_tree)
KEPT static long own_tree(int depth)
{
    TALLY(own_tree);
    if (depth < 2)
        return depth;
    long sum = own_tree(depth - 1) + own_tree(depth - 2);
    sink = (int)sum;
    return sum;
}

KEPT static int own_odd(int n);

TALLIED(own_even)
KEPT static int own_even(int n)
{
    TALLY(own_even);
    return n ? own_odd(n - 1) : 1;
}

TALLIED(own_odd)
static int own_odd(int n)
{
    TALLY(own_odd);
    return n ? own_even(n - 1) : 0;
}

struct wide {
    long used, unused[7];
};

/* gcc clones it, for the constant and for the one member. */
TALLIED(own_cloned)
KEPT static long own_cloned(const struct wide *wide, int factor)
{
    TALLY(own_cloned);
    return wide->used * factor + sink;
}

TALLIED(own_switch)
KEPT static int own_switch(int which)
{
    TALLY(own_switch);
    switch (which) {
    case 0:
        return sink + 1;
    case 1:
        return sink * 7;
    case 2:
        return sink = 3;
    case 3:
        return sink ^ 9;
    case 4:
        return sink - which;
    case 5:
        return sink | 2;
    case 99:
        abort();
    }
    return 0;
}

TALLIED(own_compare)
static int own_compare(const void *a, const void *b)
{
    TALLY(own_compare);
    return *(const int *)a - *(const int *)b;
}

TALLIED(own_leaper)
KEPT static void own_leaper(int depth)
{
    TALLY(own_leaper);
    if (!depth && sink != -1)
        longjmp(escape, 1);
    if (depth)
        own_leaper(depth - 1);
    sink = depth;
}

TALLIED(own_writer)
KEPT static void own_writer(void)
{
    TALLY(own_writer);
    sink = (int)write(STDERR_FILENO, ".", 1);
}

TALLIED(own_thread)
static void *own_thread(void *result)
{
    TALLY(own_thread);
    *(long *)result = own_tree(12);
    pthread_exit(NULL);
}

KEPT static void leap(void)
{
    if (!setjmp(escape))
        own_leaper(3);
}

int main(int argc, char **argv)
{
    (void)argv;
    int numbers[50];
    double sum = 0;
    for (int i = 0; i < 50; i++) {
        sum += own_pressed(i, argc, i * 5, argc + 2, i / 3.0, argc * 1.5);
        sum += (double)own_cloned(&(struct wide){.used = i}, 7) + own_switch(i % 7);
        numbers[i] = i * 37 % 50;
        leap();
    }
    qsort(numbers, 50, sizeof *numbers, own_compare);
    own_writer();
    own_writer();
    fprintf(stderr, "%f %d %d\n", sum, own_even(100 + argc), numbers[7]);
    pthread_t threads[2];
    long results[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, own_thread, &results[i]);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    fprintf(stderr, "%ld\n", results[0] + results[1]);
}
