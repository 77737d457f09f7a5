/* The exported wrappers, one for each row of the catalog. */
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "preload/budget/budget.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/record/fast.h"
#include "preload/record/probe_call.h"
#include "preload/record/shared_probe.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/locks.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/call/result.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/general.h"
#include "preload/wrap/launch.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/peers.h"
#include "preload/wrap/on_path.h"
#include "preload/wrap/waits/relock.h"

/* A second copy of the rows, which exists only while compiling: every use of it is a constant. */
static const struct catalog_row rows[] = {
#define CALL(...) CATALOG_ROW(__VA_ARGS__),
#define ALIAS(...) CATALOG_ALIAS(__VA_ARGS__),
#include "common/format/catalog.def"
};

typedef long short_function(long a, long b, long c);

INLINE const struct catalog_row *row_of(enum catalog_id symbol)
{
    return &rows[rows[symbol].base];
}

/* Which argument leads to the call's descriptor, or -1. */
INLINE int descriptor_index(const struct catalog_row *row)
{
    bool is_first = row->arguments[0] == ARG_FD || row->arguments[0] == ARG_FOLDER;
    return is_first ? 0 : catalog_argument(row, ARG_STREAM);
}

INLINE int descriptor_of(const struct catalog_row *row, const long *arguments)
{
    long argument = arguments[descriptor_index(row)];
    return row->arguments[0] == ARG_FD       ? (int)argument
           : row->arguments[0] == ARG_FOLDER ? subject_folder_descriptor((void *)argument)
                                             : subject_stream_descriptor((const FILE *)argument);
}

/* A call on a descriptor that needs no bookkeeping, as servers make for every request: each frame
 * that is open across a system call costs a mispredicted return. Or one that takes from a buffer,
 * and is over in less time than the general path would add. These get the inline path. */
INLINE bool is_plain_io(enum catalog_id symbol)
{
    const struct catalog_row *row = row_of(symbol);
    bool keeps_places =
        row->arguments[0] == ARG_FD ? rows[symbol].extra : rows[symbol].extra == LAST;
    return descriptor_index(row) >= 0 && keeps_places && !row->effect && !catalog_names_peer(row) &&
           result_is_plain(row->result);
}

INLINE bool is_about_flags(enum catalog_id symbol, int command)
{
    return rows[symbol].base == CATALOG_fcntl && command >= F_GETFD && command <= F_SETFL;
}

/* The same goes for an event loop's wait, a descriptor's flags, and a close, whose bookkeeping is
 * little. */
INLINE bool suits_inline_path(enum catalog_id symbol, long first, long second)
{
    return is_plain_io(symbol) || is_about_flags(symbol, (int)second) ||
           row_of(symbol)->arguments[0] == ARG_EPOLL ||
           (symbol == CATALOG_close && (int)first != STDERR_FILENO &&
            !descriptors_needs_last_check((int)first));
}

INLINE bool returns_its_bytes(enum catalog_id symbol, const long *arguments)
{
    int index = catalog_argument(row_of(symbol), ARG_RECEIVE);
    return index < 0 ||
           !(arguments[index + (rows[symbol].extra <= index)] & RESULT_MISLEADING_FLAGS);
}

/* Begins the call if its subject is known and free, and it has a record. */
INLINE bool enter_inline(const struct catalog_row *row, const long *arguments, uintptr_t site,
                         uintptr_t position, uint64_t key, struct probe_token *token)
{
    struct probe_call call = {
        .op = row->base, .site = site, .position = position, .through.key = key};
    /* A path comes this way once a budget has given up names, and is never read. */
    if (on_path_index(row) >= 0) {
        *token = shared_probe_enter(call.op, site, position, PROBE_FOLDED);
        return token->record;
    }
    if (descriptor_index(row) >= 0 || row->arguments[0] == ARG_EPOLL) {
        *token = row->arguments[0] == ARG_EPOLL
                     ? shared_probe_enter(call.op, site, position,
                                          name_ref(peers_of_epoll((int)arguments[0])))
                     : descriptors_enter(call.op, site, position, descriptor_of(row, arguments));
        return token->record;
    }
    long first = arguments[0];
    if (catalog_subject_kind(row->arguments[0]) != OP_ON_LOCK)
        return fast_enter(call, token);
    call.subject = (uint64_t)first;
    if (row->flags & OP_ACQUIRES && UNLIKELY(lock_state_before(row, first) != LOCK_FREE))
        return false;
    if (LIKELY(fast_enter(call, token)))
        return true;
    *token = locks_enter_folded(call.op, site, position, call.subject, key);
    return token->record;
}

typedef long short_path(long a, long b, long c, uintptr_t site, uintptr_t position);
typedef long long_path(WORDS, uintptr_t site, uintptr_t position);

INLINE bool leave(const struct catalog_row *row, const long *words, long value,
                  struct probe_token token, uintptr_t position)
{
    if (row->flags & OP_ACQUIRES || row->effect == DOES_UNLOCK)
        return locks_leave(row->flags & OP_ACQUIRES, (uint64_t)words[0], token, position);
    uint64_t bytes = result_plain_bytes(row, words, value), end_ticks;
    return row->flags & OP_NEVER_BLOCKS ? fast_leave(position, bytes, &end_ticks)
                                        : shared_probe_leave(position, bytes, &end_ticks);
}

/* Gives the result of a call that has begun. */
INLINE long finish_inline(enum catalog_id symbol, const long *words, long value,
                          struct probe_token token, uintptr_t position)
{
    const struct catalog_row *row = row_of(symbol);
    if (UNLIKELY(!result_is_whole(row->result, words, value) ||
                 (row->flags & OP_ACQUIRES && lock_had_to_queue(row, words[0])) ||
                 gate.modes[symbol] != GATE_FAST || !leave(row, words, value, token, position)))
        return wrap_resume(words[0], words[1], words[2], row->arguments[3] ? words[3] : 0, value,
                           symbol, token, position);
    if (row->base == CATALOG_fstat)
        descriptors_note_status((int)words[0], (const struct stat *)words[1]);
    if (row->effect == DOES_OPEN)
        descriptors_add((int)value, subject_unnamed_file());
    if (row->effect == DOES_CLOSE)
        descriptors_forget((int)words[0]);
    if (row->effect == DOES_OPEN || row->effect == DOES_CLOSE)
        descriptor_call_end(position);
    return value;
}

/* A call that cannot begin here goes to `next_try`, or without one to the general path. */
INLINE long call_inline(enum catalog_id symbol, WORDS, uintptr_t site, uintptr_t position,
                        uint64_t key, short_path *next_try)
{
    const struct catalog_row *row = row_of(symbol);
    const long words[] = {a, b, c, d, e, f};
    struct probe_token token;
    if (UNLIKELY(!enter_inline(row, words, site, position, key, &token)))
        return next_try ? next_try(a, b, c, site, position)
                        : wrap_general(a, b, c, d, e, f, symbol, NULL, site, position);

    if (relock_depends_on(row, words) && LIKELY(token.start_ticks))
        relock_note(a, token.start_ticks);
    if (row->effect == DOES_OPEN || row->effect == DOES_CLOSE)
        descriptor_call_begin(position);
    /* As in file_effects_before(): another thread may get the number at once. */
    if (row->effect == DOES_CLOSE)
        descriptors_forget((int)a);
    /* Only errno tells a failure from the end of a folder. */
    int error = row->result == RETURNS_ENTRY ? errno : 0;
    if (row->result == RETURNS_ENTRY)
        errno = 0;
    long value = row->flags & OP_NEVER_BLOCKS
                     ? ((short_function *)op_definitions[symbol])(a, b, c)
                     : ((wrap_function *)op_definitions[symbol])(a, b, c, d, e, f);
    value = finish_inline(symbol, words, value, token, position);
    if (row->result == RETURNS_ENTRY && !errno)
        errno = error;
    return value;
}

INLINE long call_short(enum catalog_id symbol, long a, long b, long c, uintptr_t site,
                       uintptr_t position, uint64_t key, short_path *next_try)
{
    const struct catalog_row *row = row_of(symbol);
    if (!(row->flags & OP_NEVER_BLOCKS))
        __builtin_unreachable();
    /* An argument that the function does not take need not be kept. */
    return call_inline(symbol, a, row->arguments[1] ? b : 0, row->arguments[2] ? c : 0, 0, 0, 0,
                       site, position, key, next_try);
}

/* The second try, for a call that library code made. */
INLINE long call_through(enum catalog_id symbol, long a, long b, long c, uintptr_t site,
                         uintptr_t position)
{
    uint64_t key = through_find_known(site, position, THROUGH_FRAME(position));
    return key ? call_short(symbol, a, b, c, site, position, key, NULL)
               : wrap_general(a, b, c, 0, 0, 0, symbol, NULL, site, position);
}

/* About a call that is not recorded. */
INLINE bool has_nothing_to_learn(const struct catalog_row *row)
{
    return !catalog_acts(row, ALWAYS_LEARNT) &&
           !(catalog_acts(row, ON_HOLDS) && holds_count(lane_locals.own));
}

INLINE bool is_unhindered(const struct catalog_row *row, long lock)
{
    if (row->flags & OP_ACQUIRES)
        return lock_state_before(row, lock) != LOCK_TAKEN;
    return row->effect == DOES_UNLOCK && !holds_include(lane_locals.own, (uint64_t)lock);
}

INLINE __typeof__(wrap_general) *general_path(enum catalog_id symbol)
{
    return catalog_acts(row_of(symbol), STARTS_PROGRAM) ? launch_general : wrap_general;
}

/* An operator delete ends in it. */
static NOINLINE long continue_free(long block, uintptr_t position, short_path *recorded)
{
    if (LIKELY(fast_continue(CATALOG_free, position)))
        return ((short_function *)op_definitions[CATALOG_free])(block, 0, 0);
    return recorded(block, 0, 0, (uintptr_t)stub_operator_return, position);
}

/* In Python, a return address is a key only where operator new or the like lends its site. */
INLINE bool would_miss_by_site(const struct catalog_row *row, uintptr_t site)
{
    return row->group == GROUP_MEMORY ? gate_is_interpreter(site)
                                      : UNLIKELY(gate.interpreter_bytes);
}

/* `recorded` is the inline path of a function that never blocks. As a function of its own, it
 * spares a skipped or paused call the saving of registers. `through` is its second try. `buffered`
 * does the same for stdio's functions, which are skipped by default. */
INLINE long dispatch(enum catalog_id symbol, short_path *recorded, short_path *through,
                     long_path *buffered, WORDS, uintptr_t position)
{
    const struct catalog_row *row = row_of(symbol);
    uint8_t mode = gate.modes[symbol];
    bool records = LIKELY(mode == GATE_FAST) && LIKELY(!gate_paused());
    if (symbol == CATALOG_free && LIKELY(records) && arch_is_operator_tail(WRAP_SITE()))
        return continue_free(a, position, recorded);
    if (row->flags & OP_NEVER_BLOCKS && LIKELY(records))
        return would_miss_by_site(row, WRAP_SITE()) ? through(a, b, c, WRAP_SITE(), position)
                                                    : recorded(a, b, c, WRAP_SITE(), position);
    if (suits_inline_path(symbol, a, b) && LIKELY(records) &&
        LIKELY(returns_its_bytes(symbol, (long[]){a, b, c, d, e, f})))
        return row->group == GROUP_STDIO
                   ? buffered(a, b, c, d, e, f, WRAP_SITE(), position)
                   : call_inline(symbol, a, b, c, d, e, f, WRAP_SITE(), position, 0, NULL);
    if (on_path_index(row) >= 0 && rows[symbol].extra == LAST && LIKELY(records))
        return UNLIKELY(budget_spares_names)
                   ? call_inline(symbol, a, b, c, d, e, f, WRAP_SITE(), position, 0, NULL)
                   : on_path_call(symbol, row, a, b, c, d, e, f, WRAP_SITE(), position);
    if (mode == GATE_SKIP || (mode == GATE_FAST && !records && has_nothing_to_learn(row)) ||
        (mode == GATE_WAITS && is_unhindered(row, a)))
        return ((wrap_function *)op_definitions[symbol])(a, b, c, d, e, f);
    return general_path(symbol)(a, b, c, d, e, f, symbol, NULL, WRAP_SITE(), position);
}

#define WRAPPER(name)                                                                              \
    static NOINLINE __attribute__((section(".text.unlikely.through_" #name))) long through_##name( \
        long a, long b, long c, uintptr_t site, uintptr_t position)                                \
    {                                                                                              \
        return call_through(CATALOG_##name, a, b, c, site, position);                              \
    }                                                                                              \
    static NOINLINE long recorded_##name(long a, long b, long c, uintptr_t site,                   \
                                         uintptr_t position)                                       \
    {                                                                                              \
        return call_short(CATALOG_##name, a, b, c, site, position, 0, through_##name);             \
    }                                                                                              \
    static NOINLINE long buffered_##name(WORDS, uintptr_t site, uintptr_t position)                \
    {                                                                                              \
        if (row_of(CATALOG_##name)->group != GROUP_STDIO)                                          \
            __builtin_unreachable();                                                               \
        return call_inline(CATALOG_##name, a, b, c, d, e, f, site, position, 0, NULL);             \
    }                                                                                              \
    EXPORT long wrap_##name(WORDS) __asm__(#name);                                                 \
    long wrap_##name(WORDS)                                                                        \
    {                                                                                              \
        return dispatch(CATALOG_##name, recorded_##name, through_##name, buffered_##name, a, b, c, \
                        d, e, f, ARCH_CALL_POSITION());                                            \
    }
#define CALL(group, name, ...) WRAPPER(name)
#define ALIAS(name, ...) WRAPPER(name)
#define OWN_CALL(...)
#define OWN_ALIAS(...)
#include "common/format/catalog.def"

#define OLD(name, version)                                                                         \
    __asm__(".symver wrap_old_" #name ", " #name "@" version);                                     \
    EXPORT long wrap_old_##name(WORDS)                                                             \
    {                                                                                              \
        return general_path(CATALOG_##name)(a, b, c, d, e, f, CATALOG_##name,                      \
                                            next_of_old(CATALOG_##name), WRAP_SITE(),              \
                                            ARCH_CALL_POSITION());                                 \
    }
#define SAME(name, version)                                                                        \
    __asm__(".symver wrap_old_same_" #name ", " #name "@" version);                                \
    EXPORT long wrap_old_same_##name(WORDS)                                                        \
    {                                                                                              \
        return general_path(CATALOG_##name)(a, b, c, d, e, f, CATALOG_##name, NULL, WRAP_SITE(),   \
                                            ARCH_CALL_POSITION());                                 \
    }
#include "old_versions.def"
