/* truth spin NS CALLS | truth parent CHILDREN
 * Prints how long its calls really took, to compare with what cprof reports. */
#include "tests/bench/libwork.h"
#include "tests/bench/loop.h"

static void child(void)
{
    work_empty();
}

int main(int argc, char **argv)
{
    if (argc == 4) {
        double ns = atof(argv[2]), inside = 0;
        long calls = atol(argv[3]);
        /* Two readings of the clock are one reading closer together than the call is long. */
        double start = now_ns();
        for (int i = 0; i < 1000; i++)
            now_ns();
        double reading = (now_ns() - start) / 1001;
        for (long i = 0; i < calls; i++)
            inside += work_spin(ns) + reading;
        printf("ns=%.1f\n", inside / calls);
    } else if (argc == 3) {
        double start = now_ns();
        work_parent(child, atol(argv[2]));
        printf("ns=%.0f\n", now_ns() - start);
    }
    return 0;
}
