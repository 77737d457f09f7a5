/* The log. Async-signal-safe; errno is left alone, and no SIGPIPE or SIGXFSZ results. */
#ifndef CPROF_PRELOAD_PROFILE_LOG_H
#define CPROF_PRELOAD_PROFILE_LOG_H

#include <stdint.h>

#include "preload/sys/compiler.h"

/* The number by which lines name the calling thread. */
extern HIDDEN THREAD_LOCAL uint32_t log_thread_index;

enum log_level { LOG_PROBLEMS, LOG_SETUP, LOG_UNRECORDED, LOG_RECORDED };

enum { LOG_LINE_BYTES = 400 };

/* Writes one line, as text_format() would, if CPROF_VERBOSE is at least `level`. It adds the
 * prefix and the newline, and escapes control characters. */
void log_line(enum log_level level, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
