cprof.h(3)

# NAME

cprof.h - put a program's own regions into its cprof profile

# SYNOPSIS

```
#include <cprof.h>

CPROF_SCOPE(name);

cprof_domain *cprof_domain_create(const char *name);
cprof_name *cprof_name_create(const char *name);
void cprof_task_begin(cprof_domain *domain, cprof_name *name);
void cprof_task_end(cprof_domain *domain);

void cprof_frame_begin(void);
void cprof_frame_end(void);
void cprof_sample_begin(const char *name);
void cprof_sample_end(void);
size_t cprof_frame_samples(size_t thread, cprof_sample *samples,
                           size_t capacity);
cprof_frame cprof_last_frame(size_t thread);
size_t cprof_thread_count(void);
size_t cprof_thread_index(void);

void cprof_pause(void);
void cprof_resume(void);
void cprof_pause_async(void);
void cprof_resume_async(void);
void cprof_disable_annotations(void);
void cprof_enable_annotations(void);
```

No link flag is needed. Most of these are macros.

# DESCRIPTION

Annotations enter the same tree as the program's library calls. Without
*libcprof-preload*(7) in the process, each is one predictable branch; with
*-DCPROF_DISABLE* it is nothing. Any thread or signal handler may use them, and
strings are copied.

## Scopes

*CPROF_SCOPE* times the rest of its block, however the block is left.

## Tasks

*cprof_domain_create*() and *cprof_name_create*() give equal strings the same
handle, which is never freed. *cprof_task_begin*() starts the row
_domain_/_name_ and records its file and line. *cprof_task_end*() ends the
thread's innermost task of a domain. Tasks of different domains may overlap.

## Frames

*cprof_frame_begin*() and *cprof_frame_end*() enclose one round of a main loop.
Within it, any thread may nest *cprof_sample_begin*() and *cprof_sample_end*().

*cprof_frame_samples*() copies up to _capacity_ of a thread's samples from the
last finished frame, and returns how many it copied. Each has a _name_, _depth_,
_start_ns_ and _duration_ns_. *cprof_last_frame*() gives that frame's _number_,
_duration_ns_, _overhead_ns_ and _sample_count_.

Threads are numbered below *cprof_thread_count*(), and the main thread is 0.
*cprof_thread_index*() is the caller's number.

## Control

Once *cprof_pause*() returns no thread records, and once *cprof_resume*()
returns every thread does. The async forms return at once.
*cprof_disable_annotations*() leaves library calls recorded.

# ERRORS

Misuse, such as an end with no begin or a null name, does no harm. It is logged,
and counted among the report's gaps.

# SEE ALSO

*cprof*(1), *libcprof-preload*(7). The header cprof_tool.h lets other tools
subscribe to events.
