#include "common/format/function_rule.h"

#include <stddef.h>
#include <string.h>

#include "common/format/catalog.h"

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
static const char sized_tails[] = "m mRKSt9nothrow_t mSt11align_val_t ";
static const char ring_submits[] = "io_uring_submit io_uring_submit_and_get_events ";
static const char ring_waits[] = "io_uring_submit_and_wait* "
                                 "io_uring_wait_cqe* __io_uring_get_cqe io_uring_enter* ";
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

static enum function_rule ring_rule(const char *symbol)
{
    return is_among(symbol, ring_submits) ? RULE_RING_SUBMIT
           : is_among(symbol, ring_waits) ? RULE_RING_WAIT
                                          : RULE_PLAIN;
}

enum function_rule function_default_rule(const char *symbol)
{
    const char *bare = symbol[0] == '_' && symbol[1] == '_' ? symbol + 2 : symbol;
    if (bare[0] == 'i' && bare[1] == 'o' && bare[2] == '_')
        return ring_rule(symbol);
    if (symbol[0] != '_' || symbol[1] != 'Z' || (symbol[2] != 'n' && symbol[2] != 'd'))
        return RULE_PLAIN;
    /* Placement and other overloads allocate nothing of their own. None of the rest takes over
     * three words, which is all that their wrapper passes on. */
    if (is_among(symbol, "_Znwm* _Znam* ") && is_among(symbol + 5, operator_tails))
        return RULE_NEW;
    if (is_among(symbol, "_ZdlPv* _ZdaPv* ") &&
        is_among(symbol + 6, symbol[6] == 'm' ? sized_tails : operator_tails))
        return RULE_DELETE;
    return RULE_PLAIN;
}

enum function_rule function_rule(const char *symbol)
{
    enum function_rule rule = function_default_rule(symbol);
    if (rule != RULE_PLAIN || !strncmp(symbol, "_Z", 2))
        return rule;
    if (is_among(symbol, never))
        return RULE_NEVER;
    if (is_among(symbol, runtime_entries))
        return RULE_ENTRY;
    return is_among(symbol, real_caller) ? RULE_REAL_CALLER : RULE_PLAIN;
}

const char *function_rule_group(enum function_rule rule)
{
    if (rule == RULE_RING_SUBMIT || rule == RULE_RING_WAIT)
        return catalog_group_name(rule == RULE_RING_WAIT ? GROUP_WAIT : GROUP_FILE);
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

/* The symbol is the name with these around it. No row holds a pointer to relocate. */
static const struct {
    char before[10], after[8];
} wrappings[] = {
    {"__isoc99_", ""}, {"__isoc23_", ""}, {"__xpg_", ""}, {"__", "_chk"}, {"__", "_finite"},
};

static const struct {
    char symbol[16], name[12];
} exceptions[] = {
    {"__fdelt_chk", "FD_SET"},       {"__mq_open_2", "mq_open"},  {"__posix_getopt", "getopt"},
    {"__sigsetjmp", "sigsetjmp"},    {"__sysv_signal", "signal"}, {"_setjmp", "setjmp"},
    {"ntp_gettimex", "ntp_gettime"},
};

/* With _FILE_OFFSET_BITS=64 these gain a "64". The catalog has aliases for its own functions. */
static const char large_file_names[] =
    " aio_cancel aio_error aio_fsync aio_read aio_return aio_suspend aio_write alphasort fgetpos"
    " fsetpos fstatvfs fts_children fts_close fts_open fts_read fts_set ftw getdirentries getrlimit"
    " glob globfree lio_listio mkostemps nftw prlimit readdir_r scandirat setrlimit tmpfile"
    " versionsort ";

static const char *put(struct written_name *written, size_t at, const char *bytes, size_t size)
{
    memcpy(written->text + at, bytes, size);
    written->text[at + size] = '\0';
    return written->text;
}

static const char *unwrap(const char *symbol, size_t size, struct written_name *written)
{
    for (size_t i = 0; i < sizeof wrappings / sizeof *wrappings; i++) {
        size_t before = strlen(wrappings[i].before), after = strlen(wrappings[i].after);
        if (size > before + after && !memcmp(symbol, wrappings[i].before, before) &&
            !memcmp(symbol + size - after, wrappings[i].after, after))
            return put(written, 0, symbol + before, size - before - after);
    }
    return NULL;
}

static const char *without_64(const char *symbol, size_t size, struct written_name *written)
{
    const char *six = memchr(symbol, '6', size - 1);
    if (!six || six == symbol || six[1] != '4')
        return NULL;
    size_t before = (size_t)(six - symbol);
    put(written, 0, symbol, before);
    const char *name = put(written, before, six + 2, size - before - 2);
    for (const char *at = large_file_names; (at = strstr(at + 1, name));)
        if (at[-1] == ' ' && at[size - 2] == ' ')
            return name;
    return NULL;
}

const char *function_written_name(const char *symbol, size_t size, struct written_name *written)
{
    if (size < 2 || size >= sizeof written->text)
        return NULL;
    bool may_be_exception = (*symbol == '_' || *symbol == 'n') && size < sizeof exceptions->symbol;
    for (size_t i = 0; may_be_exception && i < sizeof exceptions / sizeof *exceptions; i++)
        if (exceptions[i].symbol[size - 1] == symbol[size - 1] && !exceptions[i].symbol[size] &&
            !memcmp(exceptions[i].symbol, symbol, size))
            return put(written, 0, exceptions[i].name, strlen(exceptions[i].name));
    if (symbol[0] != '_')
        return without_64(symbol, size, written);
    return symbol[1] == '_' ? unwrap(symbol, size, written) : NULL;
}

const char *function_reported_name(const char *symbol, const char *library,
                                   struct written_name *written)
{
    bool is_glibc = !strncmp(library, "libc.so.", 8) || !strncmp(library, "libm.so.", 8);
    return (is_glibc ? function_written_name(symbol, strlen(symbol), written) : NULL) ?: symbol;
}
