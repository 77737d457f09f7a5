/* The IO beneath each function that the user chose to trace. */
#ifndef CPROF_COMMON_QUERY_OVERVIEW_BENEATH_H
#define CPROF_COMMON_QUERY_OVERVIEW_BENEATH_H

#include "common/query/report.h"

struct io_beneath {
    const struct function *chosen, *function;
    uint64_t calls, self_ns, bytes;
};

/* Whether it is a function from outside the catalog. */
static inline bool function_is_chosen(const struct function *function)
{
    return !function_is_annotation(function) && function->kind && function->kind[0] != '@';
}

/* Adds calls on a file to report.beneath, once for each chosen function around them. */
void beneath_add(struct report *report, const struct call *call, const struct counts *counts);

#endif
