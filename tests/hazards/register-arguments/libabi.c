#include "abi.h"

double abi_doubles(float a, double b, double c, double d, double e, double f, double g, double h,
                   double i, double j)
{
    return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + 9 * i + 10 * j;
}

long double abi_extended(long double a, long double b)
{
    return a + b;
}
long double complex abi_complex(long double complex z)
{
    return z + z;
}
struct pair abi_pair(struct pair p)
{
    return (struct pair){p.y, p.x};
}

__int128 abi_wide(long a, long b, long c, long d, long e, long f, long g, long h)
{
    return (__int128)(a + 2 * b + 3 * c + 4 * d) << 64 | (5 * e + 6 * f + 7 * g + 8 * h);
}

struct block abi_block(struct block b)
{
    for (int i = 1; i < 40; i++)
        b.v[i] += b.v[i - 1];
    return b;
}

WITH("avx") vec4 abi_vec4(vec4 a, vec4 b)
{
    return a * b;
}
WITH("avx512f") vec8 abi_vec8(vec8 a, vec8 b)
{
    return a * b;
}
