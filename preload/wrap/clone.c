/* Wrappers for calls whose child may run on its parent's memory, and so on its parent's TLS. */
#include "preload/wrap/clone.h"

#include <sched.h>

#include "preload/profile/gap.h"
#include "preload/profile/process.h"
#include "preload/record/lanes.h"
#include "preload/record/probe.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/next.h"
#include "preload/wrap/choice.h"
#include "preload/wrap/effects/fork_handlers.h"
#include "preload/wrap/general.h"
#include "preload/wrap/names/descriptor_races.h"

/* What must outlast a vfork child, which overwrites the stack. A child can vfork again, though
 * nothing promises that it works. */
enum { MOST_NESTED_VFORKS = 3 };
static THREAD_LOCAL struct vfork {
    uintptr_t return_address, position;
    struct lane *own;
    enum probe_verdict verdict;
} vforks[MOST_NESTED_VFORKS];
static THREAD_LOCAL unsigned vfork_depth;

static void become_borrower(void)
{
    if (runtime_ready())
        lane_borrow(process_borrowing_child(lane_process()));
}

/* The two halves of vfork() in preload/arch. Returns the real function. */
void *wrap_vfork_begin(uintptr_t return_address, uintptr_t position)
{
    if (bare_is_caller()) {
        *bare_word() = return_address;
        return next_of(CATALOG_vfork);
    }
    struct wrap_call call = {0};
    wrap_prepare(&call, CATALOG_vfork, arch_code_address((void *)return_address), position);
    runtime_lane();
    descriptor_call_begin(position);
    wrap_begin(&call);
    vforks[vfork_depth++ % MOST_NESTED_VFORKS] =
        (struct vfork){return_address, position, lane_locals.own, call.verdict};
    return call.next;
}

struct vfork_return {
    long result;
    uintptr_t return_address;
};

struct vfork_return wrap_vfork_end(int result)
{
    if (bare_is_caller())
        return (struct vfork_return){result, *bare_word()};
    struct vfork saved = vforks[(vfork_depth - 1) % MOST_NESTED_VFORKS];
    if (result == 0) {
        become_borrower();
    } else {
        vfork_depth--;
        descriptor_call_end(saved.position);
        lane_use(saved.own);
        struct wrap_call call = {0};
        wrap_prepare(&call, CATALOG_vfork, 0, saved.position);
        call.verdict = saved.verdict;
        wrap_end(&call, result);
    }
    return (struct vfork_return){result, saved.return_address};
}

struct start {
    int (*function)(void *);
    void *argument;
    int flags;
};

static int run_child(void *context)
{
    struct start start = *(struct start *)context;
    if (start.flags & CLONE_VM)
        become_borrower();
    else
        fork_handlers_enter_child();
    int status = start.function(start.argument);
    ending_finish(status & 0xff);
    return status;
}

/* Parent and child will run side by side on one set of thread-local variables. */
static void share_lane(void)
{
    struct lane *lane = runtime_lane();
    if (!lane)
        return;
    __atomic_fetch_or(&lane->detour, LANE_SHARED, __ATOMIC_RELAXED);
    gap_note(
        GAP_UNTIMED_CALLS, "clone",
        "a child shares its parent's thread-local storage: the calls of both are only counted");
}

bool clone_shares_memory;

/* Futexes are how such a child sleeps, and it may have no room on its stack for a probe. */
static void leave_futexes(void)
{
    if (!__atomic_exchange_n(&clone_shares_memory, true, __ATOMIC_SEQ_CST) && runtime_ready() &&
        choice_selects(CATALOG_futex_wait))
        gap_note(GAP_UNTRACED_CALLS, "futex_wait",
                 "not recorded once a child of clone shares the process's memory");
}

bool clone_expect(uint64_t flags, uintptr_t thread_pointer, bool can_follow)
{
    bool is_bare = flags & CLONE_SETTLS && !bare_is_own_pointer(thread_pointer);
    bool side_by_side = flags & CLONE_VM && !(flags & CLONE_VFORK);
    if (side_by_side)
        leave_futexes();
    if (!is_bare && flags & CLONE_VM && (side_by_side || !can_follow) && !bare_is_caller())
        share_lane();
    if (!is_bare)
        return false;
    if (runtime_ready())
        gap_note(GAP_UNTRACED_PROCESS, "child of clone",
                 "it has thread-local storage of its own making, so its calls are not counted");
    bare_expect(thread_pointer);
    return true;
}

typedef int clone_function(long function, long stack, int flags, long argument, ...);

static int call_clone(long function, long stack, int flags, long argument, long parent_tid,
                      long tls, long child_tid)
{
    return ((clone_function *)next_of(CATALOG_clone))(function, stack, flags, argument, parent_tid,
                                                      tls, child_tid);
}

EXPORT int wrap_clone(long function, long stack, int flags, long argument, long parent_tid,
                      long tls, long child_tid) __asm__("clone");
int wrap_clone(long function, long stack, int flags, long argument, long parent_tid, long tls,
               long child_tid)
{
    bool is_bare = clone_expect((unsigned)flags, (uintptr_t)tls, true);
    if (bare_is_caller())
        return call_clone(function, stack, flags, argument, parent_tid, tls, child_tid);
    struct start start = {(int (*)(void *))function, (void *)argument, flags};
    bool side_by_side = flags & CLONE_VM && !(flags & CLONE_VFORK);
    struct lane *own = runtime_lane() ? lane_locals.own : NULL;
    descriptor_call_begin(ARCH_CALL_POSITION());
    if (own)
        descriptor_races_begin_fork();
    WRAP_BEGIN(call, clone, function, stack, flags, argument);
    bool follows = function && own && !side_by_side && !is_bare;
    int result = call_clone(follows ? (long)run_child : function, stack, flags,
                            follows ? (long)&start : argument, parent_tid, tls, child_tid);
    descriptor_call_end(ARCH_CALL_POSITION());
    if (follows)
        lane_use(own);
    if (is_bare && (!side_by_side || result < 0))
        bare_forget((uintptr_t)tls);
    return (int)wrap_end(&call, result);
}
