/* The one assertion of the unit tests. Unlike assert(), NDEBUG leaves it in. */
#ifndef TESTS_UNIT_CHECK_H
#define TESTS_UNIT_CHECK_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check_at(bool holds, const char *condition, const char *file, int line)
{
    if (holds)
        return;
    fprintf(stderr, "%s:%d: failed: %s\n", file, line, condition);
    exit(EXIT_FAILURE);
}

#define CHECK(condition) check_at(condition, #condition, __FILE__, __LINE__)

#endif
