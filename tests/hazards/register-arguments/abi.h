#include <complex.h>

#ifdef __x86_64__
#define WITH(feature) __attribute__((target(feature)))
#define HAS(feature) __builtin_cpu_supports(feature)
#else
#define WITH(feature)
#define HAS(feature) 1
#endif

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
WITH("avx") vec4 abi_vec4(vec4, vec4);
WITH("avx512f") vec8 abi_vec8(vec8, vec8);
