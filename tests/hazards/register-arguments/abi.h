#include <complex.h>

typedef double vec4 __attribute__((vector_size(32)));
typedef double vec8 __attribute__((vector_size(64)));
struct pair {
    double x, y;
};
struct block {
    long v[40];
};

double abi_doubles(float, double, double, double, double, double, double, double, double, double);
long double abi_extended(long double, long double);
long double complex abi_complex(long double complex);
__int128 abi_wide(long, long, long, long, long, long, long, long);
struct pair abi_pair(struct pair);
struct block abi_block(struct block);
__attribute__((target("avx"))) vec4 abi_vec4(vec4, vec4);
__attribute__((target("avx512f"))) vec8 abi_vec8(vec8, vec8);
