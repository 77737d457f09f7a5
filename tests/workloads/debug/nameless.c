/* Spends its time in libnameless.c, beneath more functions than that has. */
void compute(void);

static volatile int depth;

#define LEVEL(name, next)                                                                          \
    static __attribute__((noinline)) void name(void)                                               \
    {                                                                                              \
        next();                                                                                    \
        depth++;                                                                                   \
    }

LEVEL(third, compute)
LEVEL(second, third)
LEVEL(first, second)

int main(void)
{
    first();
}
