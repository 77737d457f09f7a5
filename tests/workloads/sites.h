/* Runs a statement COUNT times, with `i` counting from 0, in twelve stretches that each have call
 * sites of their own. A site that loses the CPU in one of its first calls rightly stays fully
 * timed, so a workload that must be sampled cannot rest on one site. */
#ifndef TESTS_WORKLOADS_SITES_H
#define TESTS_WORKLOADS_SITES_H

#define FROM_MANY_SITES(count, statement)                                                          \
    do {                                                                                           \
        long i = 0;                                                                                \
        FOUR_STRETCHES(0, count, statement)                                                        \
        FOUR_STRETCHES(4, count, statement)                                                        \
        FOUR_STRETCHES(8, count, statement)                                                        \
    } while (0)

#define FOUR_STRETCHES(done, count, statement)                                                     \
    STRETCH((done) + 1, count, statement)                                                          \
    STRETCH((done) + 2, count, statement)                                                          \
    STRETCH((done) + 3, count, statement)                                                          \
    STRETCH((done) + 4, count, statement)

#define STRETCH(number, count, statement)                                                          \
    for (; i < (long)(count) * (number) / 12; i++) {                                               \
        statement;                                                                                 \
    }

#endif
