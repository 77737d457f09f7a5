/* Scopes that call each other at random: random_walk SEED SCOPES STEPS. For each scope under each
 * parent, and under "any", prints its calls and the least and most time that they took, with nested
 * levels counted once. */
#include <cprof.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { MOST_SCOPES = 26, TOP = MOST_SCOPES, ANY, DEEPEST = 40, SPIN_NS_IN_ALL = 50000000 };

static char names[ANY + 1][4] = {[TOP] = "top", [ANY] = "any"};
static struct edge {
    int calls, open;
    long least_ns, most_ns;
} edges[ANY + 1][MOST_SCOPES];
static long scopes, steps_left, spin_ns;

static long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}

static void visit(int parent, int depth);

static __attribute__((noinline)) long inside(int scope, int depth)
{
    CPROF_SCOPE(names[scope]);
    long start = now_ns();
    while (now_ns() < start + spin_ns) {
    }
    while (steps_left && depth < DEEPEST && random() % 5 < 3)
        visit(scope, depth + 1);
    return now_ns() - start;
}

static void end(struct edge *edge, long least_ns, long most_ns)
{
    edge->calls++;
    if (--edge->open == 0) {
        edge->least_ns += least_ns;
        edge->most_ns += most_ns;
    }
}

static void visit(int parent, int depth)
{
    int scope = (int)(random() % scopes);
    steps_left--;
    edges[parent][scope].open++;
    edges[ANY][scope].open++;
    long start = now_ns(), least = inside(scope, depth), most = now_ns() - start;
    end(&edges[parent][scope], least, most);
    end(&edges[ANY][scope], least, most);
}

int main(int argc, char **argv)
{
    srandom((unsigned)strtoul(argv[1], NULL, 10));
    steps_left = strtol(argv[argc - 1], NULL, 10);
    scopes = strtol(argv[2], NULL, 10);
    spin_ns = SPIN_NS_IN_ALL / steps_left;
    for (int scope = 0; scope < scopes; scope++)
        names[scope][0] = (char)('a' + scope);
    while (steps_left)
        visit(TOP, 0);
    for (int parent = 0; parent <= ANY; parent++)
        for (int scope = 0; scope < scopes; scope++)
            if (edges[parent][scope].most_ns)
                printf("%s %s %d %ld %ld\n", names[parent], names[scope],
                       edges[parent][scope].calls, edges[parent][scope].least_ns,
                       edges[parent][scope].most_ns);
    return 0;
}
