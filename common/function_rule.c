#include "common/function_rule.h"

#include <stddef.h>
#include <string.h>

#include "common/catalog.h"

/* Lists are words that each end in a space, and hold no pointer to relocate. A word that ends in a
 * star is a prefix. */
static const char never[] = "mcount _mcount __fentry__ _dl_mcount_wrapper* __gmon_start__ "
                            "__asan_* __hwasan_* __lsan_* __msan_* __tsan_* __ubsan_* "
                            "__sanitizer_* __interceptor_* ";
static const char real_caller[] = "dlopen dlmopen dlsym dlvsym dl_iterate_phdr backtrace "
                                  "_Unwind_Backtrace unw_backtrace ";
static const char runtime_entries[] =
    "__libc_start_main __gxx_personality_v0 __gcc_personality_v0 ";
static const char operator_tails[] =
    " RKSt9nothrow_t St11align_val_t St11align_val_tRKSt9nothrow_t ";
static const char sanitizers[] =
    "libasan.* libhwasan.* liblsan.* libtsan.* libubsan.* libclang_rt.* ";
static const char system_libraries[] = "libc.so.* ld-linux* libunwind.* libunwind-* ";

static bool is_among(const char *name, const char *list)
{
    while (*list) {
        const char *rest = name;
        for (; *list != ' ' && *list == *rest; list++)
            rest++;
        if (*list == '*' || (*list == ' ' && !*rest))
            return true;
        while (*list++ != ' ') {
        }
    }
    return false;
}

/* Placement and other overloads allocate nothing of their own. */
enum function_rule function_operator_rule(const char *symbol)
{
    if (symbol[0] != '_' || symbol[1] != 'Z' || (symbol[2] != 'n' && symbol[2] != 'd'))
        return RULE_PLAIN;
    if (is_among(symbol, "_Znwm* _Znam* ") && is_among(symbol + 5, operator_tails))
        return RULE_NEW;
    if (is_among(symbol, "_ZdlPv* _ZdaPv* ") &&
        is_among(symbol + 6 + (symbol[6] == 'm'), operator_tails))
        return RULE_DELETE;
    return RULE_PLAIN;
}

enum function_rule function_rule(const char *symbol)
{
    if (!strncmp(symbol, "_Z", 2))
        return function_operator_rule(symbol);
    if (is_among(symbol, never))
        return RULE_NEVER;
    if (is_among(symbol, runtime_entries))
        return RULE_ENTRY;
    return is_among(symbol, real_caller) ? RULE_REAL_CALLER : RULE_PLAIN;
}

const char *function_rule_group(enum function_rule rule)
{
    return rule == RULE_NEW || rule == RULE_DELETE ? catalog_group_name(GROUP_MEMORY) : NULL;
}

bool library_keeps_its_calls(const char *library)
{
    return is_among(library, system_libraries) || library_is_sanitizer(library);
}

bool library_is_sanitizer(const char *library)
{
    return is_among(library, sanitizers);
}
