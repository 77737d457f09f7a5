/* Functions outside the catalog that need more care than the rest. */
#ifndef CPROF_COMMON_FUNCTION_RULE_H
#define CPROF_COMMON_FUNCTION_RULE_H

#include <stdbool.h>

enum function_rule {
    RULE_PLAIN,
    RULE_NEW,         /* C++'s replaceable operator new: in @memory, its size first */
    RULE_DELETE,      /* in @memory too */
    RULE_REAL_CALLER, /* depends on its return address: counted, but never timed */
    RULE_ENTRY,       /* for the start-up code or the unwinder: no call of the program's */
    RULE_NEVER,       /* instrumentation, which must not be hooked */
};

enum function_rule function_rule(const char *symbol);

/* RULE_NEW, RULE_DELETE or RULE_PLAIN. Quicker than the above. */
enum function_rule function_operator_rule(const char *symbol);

/* "@memory" for an operator, else NULL. */
const char *function_rule_group(enum function_rule rule);

/* Whether a module's calls are left alone: libc's and the loader's, and those of sanitizers and
 * unwinders. `library` is a file name without folders. */
bool library_keeps_its_calls(const char *library);

/* Whether calls into a module are left alone too. */
bool library_is_sanitizer(const char *library);

#endif
