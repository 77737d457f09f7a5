/* What the command says on stderr. A message gives the object, the cause and the remedy. */
#ifndef CPROF_CLI_TERM_MESSAGE_H
#define CPROF_CLI_TERM_MESSAGE_H

/* The exit status for a bad option or value. Other failures give EXIT_FAILURE. */
enum { EXIT_USAGE = 2 };

/* Writes "cprof: ", the printf text with control characters escaped, and a newline, at once. */
void message(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
