/* Where an export goes. A file appears whole or not at all, and never in place of a profile. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_DESTINATION_H
#define CPROF_CLI_OUTPUT_EXPORT_DESTINATION_H

#include <stdbool.h>
#include <stdio.h>

/* "-" is standard output. One at a time. A new file is private, unless it `is_for_others`, when the
 * umask decides. Returns NULL after printing an error. */
FILE *destination_open(const char *path, bool is_for_others);

/* Closes the stream, and puts the file in place if `keep`. Returns whether it was kept; if that
 * fails, an error is printed. */
bool destination_close(FILE *out, bool keep);

#endif
