/* The frames of sampled stacks, and the functions that they are in. Each is decoded once. */
#ifndef CPROF_COMMON_QUERY_READ_CPU_CODE_H
#define CPROF_COMMON_QUERY_READ_CPU_CODE_H

#include "common/query/code_frame.h"
#include "common/query/read/scan.h"

/* Each returns NULL without memory. A frame of 0 stands for the samples that kept no stack. */
struct code_frame *code_frame(struct scan *scan, profile_ref ref);

/* A frame with no caller for time that is in no known code. `name` is one of the CODE_ names. */
struct code_frame *code_stand_in(struct scan *scan, const char *name);

/* The frame of a return address, beneath `caller` if that is not NULL. Without a place it is
 * `caller`. */
struct code_frame *code_called_at(struct scan *scan, struct code_frame *caller,
                                  struct place *place);

/* The frame's function, with no line and no known callers. */
struct code_frame *code_function_alone(struct scan *scan, const struct code_frame *frame);

/* Gives `call` the frame's function, module, site and place in the tree. It names the frame and its
 * callers, which may read symbols. False without memory. */
bool code_describe(struct scan *scan, struct code_frame *frame, struct call *call);

/* A described frame and its callers, as functions or as the lines in them. */
const struct stack *code_stack(struct scan *scan, const struct code_frame *frame, bool by_line);

#endif
