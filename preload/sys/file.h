/* Small file operations that leave no descriptor, signal or errno behind. Async-signal-safe. */
#ifndef CPROF_PRELOAD_SYS_FILE_H
#define CPROF_PRELOAD_SYS_FILE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "common/base/text.h"

/* Reads the start of a file as a string. Returns its size or -errno. */
long file_read(const char *path, char *buffer, size_t capacity);

/* The decimal number that follows a label in such a string, or 0. */
uint64_t file_number_after(const char *text, const char *label);

/* Writes it all, or returns -errno. The SIGPIPE or SIGXFSZ that this may cause is consumed. */
long file_write(int descriptor, const char *bytes, size_t size);

/* Appends `path`, after the working directory if it is relative. */
void file_absolute(struct text *out, const char *path);

#endif
