#include "preload/wrap/names/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/single_threaded.h>

#include "common/base/kernel.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/record/probe_call.h"
#include "preload/record/shared_probe.h"
#include "preload/sys/hash.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/descriptor_lookup.h"
#include "preload/wrap/names/descriptor_table.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/recheck_budget.h"
#include "preload/wrap/names/renames.h"

/* An identity is a hash of a file's device and inode, with these as its low bits. Until it is
 * known, it has above them the tick at which the descriptor got its name, or 0. */
enum { IDENTITY_KNOWN = 1, IDENTITY_FIFO = 2, IDENTITY_BITS = 2 };

static void store_new(int descriptor, file_name name, uint64_t identity)
{
    descriptor_store(descriptor,
                     (struct descriptor){name, identity, .changes = SHARED(absolute_changes)});
}

static uint64_t identity_of(const struct stat *status)
{
    return hash_word(hash_word(0, status->st_dev), status->st_ino) << IDENTITY_BITS |
           (S_ISFIFO(status->st_mode) ? IDENTITY_FIFO : 0) | IDENTITY_KNOWN;
}

static NOINLINE uint64_t ask_identity(int descriptor)
{
    struct stat status;
    return KERNEL(fstat, descriptor, &status) ? 0 : identity_of(&status);
}

static void watch(int descriptor)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (entry && !SHARED(entry->is_watched))
        __atomic_store_n(&entry->is_watched, true, __ATOMIC_RELAXED);
}

INLINE uint32_t life_of(int descriptor)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    return entry ? SHARED(entry->life) : 0;
}

/* Call after storing what the kernel has said since `life` was read. If another thread has closed
 * or made the descriptor meanwhile, that was of another file, and is taken back. */
static void take_back_if_late(int descriptor, uint32_t life)
{
    /* Pairs with the release in set_open(): this sees the new life, or what follows that overwrites
     * our stores. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    if (life_of(descriptor) != life)
        store_new(descriptor, 0, 0);
}

static void learn_identity(int descriptor, uint32_t life, uint64_t identity)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (!entry || SHARED(entry->life) != life)
        return;
    __atomic_store_n(&entry->identity, identity, __ATOMIC_RELAXED);
    take_back_if_late(descriptor, life);
}

/* Begins its next life. */
INLINE void set_open(int descriptor, bool is_open)
{
    struct descriptor *entry = descriptor_entry(descriptor, is_open);
    if (entry) {
        __atomic_store_n(&entry->forks, SHARED(descriptor_forks), __ATOMIC_RELAXED);
        __atomic_store_n(&entry->life,
                         (SHARED(entry->life) | LIFE_FLAGS) + 1 + (is_open ? LIFE_OPEN : 0),
                         __ATOMIC_RELAXED);
    }
    __atomic_thread_fence(__ATOMIC_RELEASE); /* see take_back_if_late() */
}

/* Another thread's freopen has a number open for a moment, shows it in the stream, and closes it
 * unseen. So the kernel is asked again, at a time when there is no such call. */
static bool may_have_been_libcs(int descriptor)
{
    uint64_t seen = __atomic_load_n(&descriptor_replacements, __ATOMIC_SEQ_CST);
    return SHARED(descriptor_was_reopened) &&
           ((uint32_t)seen || !ask_identity(descriptor) ||
            seen != __atomic_load_n(&descriptor_replacements, __ATOMIC_SEQ_CST));
}

/* The kernel has shown it to be open since `life` was read. That no longer counts if another thread
 * has closed it meanwhile, or may be doing so. */
static void confirm_open(int descriptor, uint32_t life)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (entry && !(life & LIFE_OPEN) && !descriptor_calls_are_under_way() &&
        !may_have_been_libcs(descriptor))
        __atomic_compare_exchange_n(&entry->life, &life, life | LIFE_OPEN | LIFE_FOUND, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

INLINE void note_trust(struct descriptor *entry)
{
    if (entry && UNLIKELY(!SHARED(entry->was_trusted)))
        __atomic_store_n(&entry->was_trusted, true, __ATOMIC_RELAXED);
}

static bool was_trusted(int descriptor)
{
    const struct descriptor *entry = descriptor_entry(descriptor, false);
    return entry && SHARED(entry->was_trusted);
}

/* What shows an unseen close. */
enum evidence {
    SEEMS_CLOSED = 0,
    IS_CERTAIN = 1,
    HAS_NEW_FILE = 2,
    WAS_CLOSED = IS_CERTAIN,
    SEEMS_REPLACED = HAS_NEW_FILE, /* its path leads to another file, for no known reason */
    WAS_REPLACED = IS_CERTAIN | HAS_NEW_FILE,
};

/* Calls that went unchecked may have got the wrong name. */
static NOINLINE void note_unseen_close(int descriptor, enum evidence evidence)
{
    if (was_trusted(descriptor) || (evidence & HAS_NEW_FILE && recheck_budget_has_run_out()))
        gap_note(GAP_UNTRACED_CALLS, "descriptors replaced unseen",
                 "by io_uring or an inline system call: some calls may be listed under the file "
                 "that had the number before");
    if (evidence & IS_CERTAIN)
        recheck_budget_note_bypass();
    descriptors_forget(descriptor);
}

/* The thread that closed the last file with this number may not have forgotten it yet. */
INLINE void note_made(int descriptor)
{
    descriptors_forget(descriptor);
    set_open(descriptor, true);
}

file_name descriptors_peek(int descriptor)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    return entry ? descriptor_current_name(descriptor, entry) : 0;
}

void descriptors_set(int descriptor, file_name name)
{
    bool asks = name && recheck_budget_take_for_new_file();
    uint64_t ticks = !asks && name_ref(name) > PROBE_FOLDED ? clock_now() : 0;
    store_new(descriptor, name, asks ? ask_identity(descriptor) : ticks << IDENTITY_BITS);
    if (asks)
        watch(descriptor);
}

void descriptors_add(int descriptor, file_name name)
{
    uint32_t life = life_of(descriptor);
    /* Another thread can find it open before the accept that makes it has returned. */
    bool is_doubtful = life & LIFE_FOUND && !__libc_single_threaded;
    if (UNLIKELY(life & LIFE_OPEN))
        note_unseen_close(descriptor, is_doubtful ? SEEMS_CLOSED : WAS_CLOSED);
    note_made(descriptor);
    descriptors_set(descriptor, name);
}

void descriptors_forget(int descriptor)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (entry) {
        set_open(descriptor, false);
        __atomic_store_n(&entry->identity, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&entry->name, 0, __ATOMIC_RELAXED);
        __atomic_store_n(&entry->is_watched, false, __ATOMIC_RELAXED);
        __atomic_store_n(&entry->was_trusted, false, __ATOMIC_RELAXED);
    }
}

void descriptors_note_status(int descriptor, const struct stat *status)
{
    struct descriptor *entry = descriptor_entry(descriptor, false);
    if (entry && SHARED(entry->name) && !(SHARED(entry->identity) & IDENTITY_KNOWN))
        __atomic_store_n(&entry->identity, identity_of(status), __ATOMIC_RELAXED);
}

bool descriptors_is_fifo(int descriptor)
{
    struct descriptor known = descriptor_load(descriptor);
    if (!(known.identity & IDENTITY_KNOWN) && name_has_prefix(known.name, "/"))
        learn_identity(descriptor, known.life, known.identity = ask_identity(descriptor));
    if (!(known.identity & IDENTITY_FIFO) || !name_has_prefix(known.name, "/"))
        return false;
    /* Its calls need records, to be marked in. */
    if (name_is_light(known.name))
        store_new(descriptor, name_ref(known.name), known.identity);
    return true;
}

void descriptors_forget_range(unsigned first, unsigned last)
{
    for (unsigned descriptor = first; descriptor <= last && descriptor < descriptor_end;
         descriptor++)
        descriptors_forget((int)descriptor);
}

void descriptors_copy(int from, int to)
{
    /* A socket's name can change through either descriptor, so the copy's is looked up afresh. So
     * is a folded one, once it has earned that. */
    struct descriptor known = descriptor_load(from);
    bool lasts = name_ref(known.name) == PROBE_FOLDED || name_has_prefix(known.name, "/") ||
                 name_has_prefix(known.name, "unix:/");
    note_made(to);
    descriptor_store(to, lasts ? known : (struct descriptor){0});
}

void descriptors_forget_path(file_name path)
{
    absolute_forget_paths();
    /* So that a rename costs the same however many are open. */
    if (descriptor_end > FIRST_DESCRIPTORS) {
        renames_note(path);
        return;
    }
    for (int descriptor = 0; descriptor < (int)descriptor_end; descriptor++)
        if (renames_would_move(path, descriptors_peek(descriptor)))
            descriptors_set(descriptor, 0);
}

/* `status` is zeros if the kernel could not be asked for it. */
static file_name ask_kernel(int descriptor, const struct stat *status, uint32_t life, bool earned)
{
    file_name name = descriptor_lookup(descriptor, status, earned);
    /* It may be one that libc uses for a moment and closes unseen, as in freopen(); or
     * another thread may have given the number to a new file. */
    if (descriptor_call_is_open() || life_of(descriptor) != life)
        return name;
    store_new(descriptor, name, status->st_blksize ? identity_of(status) : 0);
    take_back_if_late(descriptor, life);
    if (status->st_blksize) {
        confirm_open(descriptor, life);
        watch(descriptor);
    }
    return name;
}

file_name descriptors_resolve(int descriptor, bool earned)
{
    if (descriptor < 0)
        return 0;
    struct stat status = {0};
    uint32_t life = life_of(descriptor);
    if (KERNEL(fstat, descriptor, &status) != -EBADF)
        return ON_SIDE_STACK(ask_kernel, descriptor, &status, life, earned);
    /* Daemons close every number up to their limit, which is not worth the side stack's price. */
    if (!descriptor_call_is_open() && life_of(descriptor) == life)
        store_new(descriptor, 0, 0);
    return 0;
}

/* Returns the name, or 0 if the descriptor has become another file. */
static file_name check_closely(int descriptor, const struct descriptor *known)
{
    file_name name = known->name;
    uint64_t identity = known->identity;
    bool is_known = identity & IDENTITY_KNOWN;
    struct stat status;
    long failure = KERNEL(fstat, descriptor, &status);
    if (failure && failure != -EBADF) {
        note_trust(descriptor_entry(descriptor, false));
        return name;
    }
    if (!failure && (!is_known || identity == identity_of(&status)) &&
        descriptor_lookup_fits(descriptor, &status, name)) {
        learn_identity(descriptor, known->life, identity_of(&status));
        return name;
    }
    /* Another thread may have replaced it meanwhile, in plain sight. If its call is over, the entry
     * shows that; so the entry is read second. */
    bool is_quiet = !descriptor_calls_are_under_way() && !SHARED(descriptor_was_reopened);
    struct descriptor now = descriptor_load(descriptor);
    if (now.name != name || now.identity != identity || now.life != known->life)
        return now.name;
    bool goes_by_path = !failure && !is_known && name_has_prefix(name, "/");
    enum evidence replaced = goes_by_path ? SEEMS_REPLACED : WAS_REPLACED;
    if ((now.life & LIFE_OPEN || (!failure && is_quiet)) &&
        !(goes_by_path &&
          descriptor_lookup_was_left_behind(descriptor, &status, name, identity >> IDENTITY_BITS)))
        note_unseen_close(descriptor, failure ? WAS_CLOSED : replaced);
    else
        descriptors_forget(descriptor);
    return 0;
}

static NOINLINE uint64_t ask_identity_at(file_name path)
{
    struct stat status;
    return KERNEL(newfstatat, AT_FDCWD, name_text(path).bytes, &status, 0) ? 0
                                                                           : identity_of(&status);
}

/* A check that needs no procfs, which costs ten times as much. It overrules a known identity, which
 * may be from the program's fstat of the file that another thread's dup2 has replaced meanwhile. */
static bool is_what_its_path_leads_to(int descriptor, const struct descriptor *known)
{
    file_name name = known->name;
    bool is_folded = name_ref(name) == PROBE_FOLDED && !(known->identity & IDENTITY_KNOWN);
    uint64_t identity = is_folded || name_has_prefix(name, "/") ? ask_identity(descriptor) : 0;
    if (!identity || (!is_folded && identity != ask_identity_at(name)))
        return false;
    learn_identity(descriptor, known->life, identity);
    return true;
}

static NOINLINE file_name check(int descriptor)
{
    struct descriptor known = descriptor_load(descriptor);
    watch(descriptor);
    /* Event descriptors of all kinds share one inode. */
    bool is_shared_inode = name_has_prefix(known.name, "anon_inode:");
    if (!known.name)
        return 0;
    if ((known.identity & IDENTITY_KNOWN && !is_shared_inode &&
         known.identity == ask_identity(descriptor)) ||
        is_what_its_path_leads_to(descriptor, &known)) {
        confirm_open(descriptor, known.life);
        return known.name;
    }
    recheck_budget_spend_more();
    return ON_SIDE_STACK(check_closely, descriptor, &known);
}

file_name descriptors_known(int descriptor)
{
    file_name name = descriptors_peek(descriptor);
    if (name && UNLIKELY(recheck_budget_take()))
        return check(descriptor);
    if (name)
        note_trust(descriptor_entry(descriptor, false));
    return name;
}

bool descriptors_needs_last_check(int descriptor)
{
    const struct descriptor *entry = descriptor_entry(descriptor, false);
    return entry && UNLIKELY(SHARED(entry->is_watched)) && recheck_budget_has_run_out();
}

void descriptors_let_go(unsigned first, unsigned last)
{
    for (unsigned descriptor = first; descriptor <= last && descriptor < descriptor_end;
         descriptor++) {
        if (descriptors_needs_last_check((int)descriptor) && was_trusted((int)descriptor))
            check((int)descriptor);
        set_open((int)descriptor, false);
    }
}

void descriptors_check_all(void)
{
    /* A busy server's child must not pay for all of its connections. */
    unsigned count = recheck_budget_has_run_out_here() ? descriptor_end : FIRST_DESCRIPTORS;
    for (unsigned i = 0; recheck_budget_has_run_out() && i < count; i++)
        if (was_trusted((int)i))
            check((int)i);
}

/* Counts a call on a descriptor whose name is folded, and gives the name that it has then. */
static NOINLINE file_name weigh(int descriptor, file_name folded)
{
    if (mapping_is_nearly_full() || !name_is_earned(name_hash(folded)))
        return folded;
    struct descriptor known = descriptor_load(descriptor);
    file_name name = absolute_name_last(folded, known.changes);
    if (!name)
        return descriptors_resolve(descriptor, true);
    store_new(descriptor, name, known.identity);
    return name;
}

static NOINLINE struct probe_token enter_unusually(uint32_t op, uintptr_t site, uintptr_t position,
                                                   int descriptor, file_name name)
{
    if (name_ref(name) == PROBE_FOLDED)
        name = weigh(descriptor, name);
    if (!name)
        return (struct probe_token){0};
    uint64_t subject = name_subject(name);
    struct probe_token token = shared_probe_enter(op, site, position, subject);
    if (subject == PROBE_LIGHT && token.record)
        token.record->subject = name_ref(name);
    return token;
}

struct probe_token descriptors_enter(uint32_t op, uintptr_t site, uintptr_t position,
                                     int descriptor)
{
    struct descriptor *entry =
        LIKELY(recheck_budget_refuses()) ? descriptor_entry(descriptor, false) : NULL;
    file_name name = entry ? descriptor_current_name(descriptor, entry) : 0;
    if (LIKELY(name))
        note_trust(entry);
    return LIKELY(name_ref(name) > PROBE_FOLDED && !name_hash(name))
               ? shared_probe_enter(op, site, position, name)
               : enter_unusually(op, site, position, descriptor, name);
}

file_name descriptors_name(int descriptor)
{
    file_name name = descriptors_known(descriptor);
    if (LIKELY(name_ref(name) > PROBE_FOLDED))
        return name;
    return name ? weigh(descriptor, name) : descriptors_resolve(descriptor, false);
}
