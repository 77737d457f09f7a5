/* Library functions outside the catalog, for the benchmarks to trace by name. */
#ifndef TESTS_BENCH_LIBWORK_H
#define TESTS_BENCH_LIBWORK_H

void work_empty(void);

/* Calls back with depth - 1. */
void work_nest(void (*callback)(int depth), int depth);

/* Spins for at least this long. */
void work_spin(double ns);

/* Calls child this many times, with some arithmetic of its own between the calls. */
void work_parent(void (*child)(void), long children);

/* The same, reading the clock instead, which no processor overlaps with a probe. */
void work_spinning_parent(void (*child)(void), long children);

/* Takes time in proportion to `steps`. */
void work_steps(long steps);

#endif
