/* Wording that the findings and the tables share. The result still holds users' raw bytes. */
#ifndef CPROF_COMMON_QUERY_PHRASE_H
#define CPROF_COMMON_QUERY_PHRASE_H

#include "common/query/code_frame.h"
#include "common/query/report.h"

/* "main", "nginx main (pid 412)", "worker (16 threads)": as much as tells it from the others. */
void phrase_group(struct text *text, const struct report *report, const struct thread_group *group);

/* A function's name. One longer than `room` loses its parameters, then its template arguments. */
void phrase_function(struct text *text, struct names *names, const struct function *function,
                     size_t room);

/* A calling function's name. A long one loses its template arguments. */
void phrase_site(struct text *text, const char *name);

/* The name of the function that a struct code_frame is in, whatever is inlined there. */
const char *phrase_code_name(struct names *names, struct place *function);

/* "deflate in libz.so.1", or for a function with no name "libz.so.1+0x5a20 under deflate". The
 * second part is left out if the text would then be longer than `room`. */
void phrase_code(struct text *text, struct report *report, const struct code_frame *frame,
                 size_t room);

bool phrase_is_openmp(const struct module *module);

/* A word as a shell must be given it. Unlike the other phrases, it is safe for a terminal. */
void phrase_shell_word(struct text *text, const char *word);

/* The same for a profile or a folder of them. */
void phrase_shell_path(struct text *text, const char *path);

/* "cprof report app.cprof --by lock", likewise. Nothing, if the profile has no file. */
void phrase_command(struct text *text, const struct report *report, const char *options);

/* "fdatasync on /data/log from flush_log", and its error if it failed. */
void phrase_call(struct text *text, struct names *names, const struct call *call);

/* The same, with how long it has lasted and who holds its lock. */
void phrase_open_call(struct text *text, struct names *names, const struct open_call *open);

/* "unmatched-pattern sqlite_*: the nearest names are …" */
void phrase_gap(struct text *text, const struct gap *gap);

/* "straggler: rank 2 on node7 ran 4.1s outside MPI, …". The report must have one. */
void phrase_straggler(struct text *text, const struct report *report);

#endif
