/* Functions outside the catalog that need more care than the rest. */
#ifndef CPROF_COMMON_FORMAT_FUNCTION_RULE_H
#define CPROF_COMMON_FORMAT_FUNCTION_RULE_H

#include <stdbool.h>
#include <stddef.h>

enum function_rule {
    RULE_PLAIN,
    RULE_NEW,         /* C++'s replaceable operator new: in @memory, its size first */
    RULE_DELETE,      /* in @memory too */
    RULE_RING_SUBMIT, /* liburing makes its system calls itself: in @file */
    RULE_RING_WAIT,   /* likewise, and idle: in @wait */
    RULE_REAL_CALLER, /* depends on its return address: counted, but never timed */
    RULE_ENTRY,       /* for the start-up code or the unwinder: no call of the program's */
    RULE_NEVER,       /* instrumentation, which must not be hooked */
};

enum function_rule function_rule(const char *symbol);

/* The rule if it has a group, and so is traced by default; else RULE_PLAIN. Quicker than the above.
 */
enum function_rule function_default_rule(const char *symbol);

/* Its group, such as "@memory", or NULL. */
const char *function_rule_group(enum function_rule rule);

/* Whether a module's calls are left alone: libc's and the loader's, and those of sanitizers and
 * unwinders. `library` is a file name without folders. */
bool library_keeps_its_calls(const char *library);

/* Whether calls into a module are left alone too. */
bool library_is_sanitizer(const char *library);

/* glibc's headers turn many a call into one of another symbol: sscanf into __isoc99_sscanf, memcpy
 * into __memcpy_chk, glob into glob64. Users know the name that they wrote. */
struct written_name {
    char text[32];
};

/* The name in the source for the symbol in symbol[0, size), which is put in `written`; NULL if the
 * headers make no such symbol. Async-signal-safe. */
const char *function_written_name(const char *symbol, size_t size, struct written_name *written);

/* The name under which a symbol is reported: that one if glibc defines it, else its own. `library`
 * is a file name without folders. */
const char *function_reported_name(const char *symbol, const char *library,
                                   struct written_name *written);

#endif
