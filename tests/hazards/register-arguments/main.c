/* Vector checks pass silently on processors that lack the registers (x86-64). */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>

#include "abi.h"

/* Each runs as the first library call of a new thread. */
WITH("avx") static void *try_vec4(void *ok)
{
    vec4 r = abi_vec4((vec4){1, 2, 3, 4}, (vec4){5, 6, 7, 8});
    *(int *)ok = r[0] == 5 && r[2] == 21 && r[3] == 32;
    return NULL;
}

WITH("avx512f") static void *try_vec8(void *ok)
{
    vec8 r = abi_vec8((vec8){1, 2, 3, 4, 5, 6, 7, 8}, (vec8){2, 2, 2, 2, 3, 3, 3, 3});
    *(int *)ok = r[0] == 2 && r[3] == 8 && r[4] == 15 && r[7] == 24;
    return NULL;
}

static int in_thread(int supported, void *(*fn)(void *))
{
    pthread_t t;
    int ok = 1;
    if (supported && !pthread_create(&t, NULL, fn, &ok))
        pthread_join(t, NULL);
    return ok;
}

int main(void)
{
    struct block b;
    printf("flags at start: %#x\n", fetestexcept(FE_ALL_EXCEPT));
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    double d = abi_doubles(.5f, 1, 2, 3, 4, 5, 6, 7, 8, 9);
    int flags = fetestexcept(FE_ALL_EXCEPT);
    printf("doubles: %.1f flags=%#x upward=%d\n", d, flags, fegetround() == FE_UPWARD);
    printf("extended: %La\n", abi_extended(1.0L, 0x1p-62L));
    long double complex z = abi_complex(1.5L + 4.0L * I);
    printf("complex: %.1Lf %.1Lf\n", __real__ z, __imag__ z);
    __int128 w = abi_wide(1, 2, 3, 4, 5, 6, 7, 8);
    printf("wide: %ld %ld\n", (long)(w >> 64), (long)w);
    struct pair p = abi_pair((struct pair){1.25, 2.5});
    printf("pair: %.2f %.2f\n", p.x, p.y);
    for (int i = 0; i < 40; i++)
        b.v[i] = i;
    printf("block: %ld\n", abi_block(b).v[39]);
    printf("256-bit: %d\n", in_thread(HAS("avx"), try_vec4));
    printf("512-bit: %d\n", in_thread(HAS("avx512f"), try_vec8));
    return 0;
}
