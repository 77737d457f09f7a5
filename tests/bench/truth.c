/* truth spin NS CALLS | truth parent|spinning-parent CHILDREN | truth periodic|pareto|rare
 * Prints how long its calls really took, to compare with what cprof reports. */
#include "tests/bench/libwork.h"
#include "tests/bench/loop.h"

static void child(void)
{
    work_empty();
}

/* Calls of uneven length, the same in every run. */
static void uneven(const char *shape)
{
    uint64_t state = 1;
    for (long i = 0; i < 3000000; i++) {
        state = state * 6364136223846793005u + 1442695040888963407u;
        long draw = (long)(state >> 44) + 1;
        if (!strcmp(shape, "periodic"))
            work_steps(i % 64 ? 40 : 4000);
        else if (!strcmp(shape, "pareto"))
            work_steps(20 * (1L << 20) / (draw + 16));
        else
            work_steps(draw % 1000 ? 40 : 100000);
    }
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        double ns = atof(argv[2]), start = now_ns();
        long calls = atol(argv[3]);
        for (long i = 0; i < calls; i++)
            work_spin(ns);
        printf("ns=%.1f\n", (now_ns() - start) / calls);
    } else if (argc == 3) {
        double start = now_ns();
        (strcmp(argv[1], "parent") ? work_spinning_parent : work_parent)(child, atol(argv[2]));
        printf("ns=%.0f\n", now_ns() - start);
    } else if (argc == 2) {
        uneven(argv[1]);
    }
    return 0;
}
