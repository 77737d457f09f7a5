/* What the formats for other viewers share. cli/cmd/export.c has the table of them. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_EXPORT_H
#define CPROF_CLI_OUTPUT_EXPORT_EXPORT_H

#include <stdio.h>

#include "cli/model/model.h"

enum measure {
    MEASURE_TIME,
    MEASURE_CALLS,
    MEASURE_BYTES,
    MEASURE_SAMPLES,
    MEASURE_ALLOCATED_BLOCKS,
    MEASURE_ALLOCATED_BYTES,
    MEASURE_LIVE_BLOCKS,
    MEASURE_LIVE_BYTES,
    MEASURE_PEAK_BYTES,
    MEASURE_TEMPORARY,
    MEASURES
};

struct export_job {
    struct model_request source; /* the profiles and the patterns */
    struct report *outline;      /* the same, loaded with what the format wants of it */
    const char *options;         /* those that chose the rows, as shell words; may be NULL */
    unsigned by;                 /* enum dimension: the path, and further frames or labels */
    enum measure measure;
    bool has_lines;   /* in the names of folded frames */
    const char *path; /* of `out`; NULL for standard output */
    FILE *out;        /* whoever opened it checks for write errors */
};

/* model_load() on the job's profiles. */
static inline struct report *export_load(const struct export_job *job, unsigned want, unsigned by)
{
    struct model_request request = job->source;
    request.report.want = want;
    request.report.by = by;
    return model_load(&request);
}

/* The heap's are those of Go's heap profiles, in their order. */
static inline const char *export_measure_name(enum measure measure)
{
    return (const char *[MEASURES]){
        "time",        "calls",         "bytes",       "samples",    "alloc_objects",
        "alloc_space", "inuse_objects", "inuse_space", "peak_space", "temporary_objects"}[measure];
}

/* Those of the job's kind of rows, up to MEASURES. The count comes first: `pprof -mean` divides by
 * a sample's first value. */
static inline const enum measure *export_measures(const struct export_job *job)
{
    static const enum measure of_kind[ROW_KINDS][MEASURES + 1] = {
        [ROWS_CALLS] = {MEASURE_CALLS, MEASURE_TIME, MEASURE_BYTES, MEASURES},
        [ROWS_CPU] = {MEASURE_SAMPLES, MEASURE_TIME, MEASURES},
        [ROWS_HEAP] = {MEASURE_ALLOCATED_BLOCKS, MEASURE_ALLOCATED_BYTES, MEASURE_LIVE_BLOCKS,
                       MEASURE_LIVE_BYTES, MEASURE_PEAK_BYTES, MEASURE_TEMPORARY, MEASURES},
    };
    return of_kind[job->source.report.kind];
}

/* Time is self time, and bytes are those of the outermost call that reports them, so that the
 * amounts in a tree add up. */
static inline uint64_t export_amount(const struct counts *counts, enum measure measure)
{
    const uint64_t amounts[MEASURES] = {
        counts->self_ns,          counts->calls,           counts->bytes - counts->nested_bytes,
        counts->samples,          counts->calls,           counts->bytes,
        counts->heap.live_blocks, counts->heap.live_bytes, counts->heap.peak_bytes,
        counts->heap.temporary};
    return amounts[measure];
}

#endif
