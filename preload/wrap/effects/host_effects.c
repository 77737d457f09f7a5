#include "preload/wrap/effects/host_effects.h"

#include <linux/seccomp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/base/kernel.h"
#include "preload/cpu/conditions.h"
#include "preload/cpu/sampler.h"
#include "preload/profile/clock.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/profile/process.h"
#include "preload/record/lanes.h"
#include "preload/record/probe.h"
#include "preload/record/records/index.h"
#include "preload/runtime/reserve.h"
#include "preload/sys/arena.h"
#include "preload/sys/confine.h"
#include "preload/sys/environment.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/thread/thread.h"
#include "preload/unwind/rule.h"
#include "preload/unwind/unloading.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/effects/mapping_calls.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/descriptors.h"

enum { SPARE_BYTES = 1 << 20 };

enum confinement {
    CONFINES_NOTHING,
    CONFINES_CLOCK,
    CONFINES_SOME,  /* the system calls that a filter forbids */
    CONFINES_CALLS, /* every system call */
    CONFINES_ALL,   /* those, and the clock */
};

static enum confinement confinement_of(const struct wrap_call *call)
{
    int what = (int)call->arguments[0], how = (int)call->arguments[1];
    bool prctl = call->row->effect == DOES_PRCTL;
    if (prctl && what == PR_SET_TSC && how == PR_TSC_SIGSEGV)
        return CONFINES_CLOCK;
    /* The program's SIGSYS handler would get our system calls, and take them for its own. */
    if (prctl && what == PR_SET_SYSCALL_USER_DISPATCH && how != PR_SYS_DISPATCH_OFF)
        return CONFINES_CALLS;
    if (prctl ? what == PR_SET_SECCOMP && how == SECCOMP_MODE_STRICT
              : what == SECCOMP_SET_MODE_STRICT)
        return CONFINES_ALL;
    if (prctl ? what == PR_SET_SECCOMP && how == SECCOMP_MODE_FILTER
              : what == SECCOMP_SET_MODE_FILTER)
        return CONFINES_SOME;
    return CONFINES_NOTHING;
}

/* Does now what may no longer be allowed. */
static void stock_up(const struct sock_fprog *filter)
{
    if (!confine_would_allow(filter, SYS_mremap))
        window_reach_all(&mapping_store);
    lane_own();
    for (int descriptor = 0; descriptor < 3; descriptor++)
        descriptors_name(descriptor);
    absolute_keep_working_folder();
    store_keep_headroom(&mapping_store, SPARE_BYTES);
    arena_reserve(SPARE_BYTES);
}

/* Even the return from a signal is a system call. A vfork child has no timers, and its parent is
 * under no new filter. */
static void shelter_sampler(struct wrap_call *call, const struct sock_fprog *filter)
{
    call->has_filter = filter;
    if (!confine_allows_extras() || confine_would_allow_extras(filter))
        return;
    call->stopped_sampler = sampler_stop();
    call->gave_up_extras = true;
    confine_allow_extras(false);
}

static void settle_sampler(const struct wrap_call *call, bool succeeded)
{
    if (succeeded && call->has_filter)
        conditions_note_filter(confine_allows_extras());
    if (call->gave_up_extras && (!succeeded || lane_process() != process_self))
        confine_allow_extras(true);
    if (call->stopped_sampler && !succeeded)
        sampler_resume();
    else if (call->stopped_sampler)
        sampler_note_gap(call->has_filter ? CONDITIONS_FILTER
                                          : "the program gave up making system calls itself");
}

static void before_confinement(struct wrap_call *call)
{
    enum confinement confinement = confinement_of(call);
    const struct sock_fprog *filter = (const struct sock_fprog *)call->arguments[2];
    call->confinement = confine_state();
    call->has_filter = call->gave_up_extras = call->stopped_sampler = false;
    if (confinement == CONFINES_CLOCK || confinement == CONFINES_ALL)
        clock_allow(false);
    readable_doubt();
    /* libseccomp tries flags with no filter at all. */
    if (confinement == CONFINES_ALL || confinement == CONFINES_CALLS ||
        (confinement == CONFINES_SOME && readable_bytes(filter, sizeof *filter) &&
         readable_bytes(filter->filter, filter->len * sizeof *filter->filter))) {
        filter = confinement == CONFINES_SOME ? filter : NULL;
        stock_up(filter);
        shelter_sampler(call, filter);
        confine_apply(filter);
    }
}

static void after_confinement(const struct wrap_call *call, bool succeeded)
{
    enum confinement confinement = confinement_of(call);
    bool stops_clock = confinement == CONFINES_CLOCK || confinement == CONFINES_ALL;
    if (confinement == CONFINES_NOTHING)
        return;
    if (!succeeded)
        confine_restore(call->confinement);
    settle_sampler(call, succeeded);
    if (!succeeded) {
        if (stops_clock)
            clock_allow(true);
        return;
    }
    if (stops_clock)
        gap_note(GAP_UNTIMED_CALLS, "time-stamp counter",
                 "a process turned its counter off: its later calls are counted, not timed");
    if (!confine_lets_hand_over())
        mapping_store.header->forbids_handover = true;
    /* For an exec that goes around the wrappers. */
    if (!confine_lets_join(mapping_store.is_staged))
        environment_withdraw();
}

void host_effects_before(struct wrap_call *call)
{
    switch (call->row->effect) {
    case DOES_JUMP:
        probe_unwind(arch_jump_position((const void *)call->arguments[0]));
        break;
    case DOES_DLCLOSE:
        unloading_begin();
        break;
    case DOES_JOIN:
        if (lane_own())
            lane_own()->thread->joins = (uint64_t)call->arguments[0];
        break;
    case DOES_PRCTL:
    case DOES_SECCOMP:
        before_confinement(call);
        break;
    default:
        break;
    }
}

static void rename_thread(struct lane *lane, void *context)
{
    const struct wrap_call *call = context;
    const char *name = (const char *)call->arguments[1];
    struct profile_thread *thread = lane->thread;
    if (thread->handle != (uint64_t)call->arguments[0] || thread->flags & THREAD_ENDED)
        return;
    memset(thread->name, 0, sizeof thread->name);
    memcpy(thread->name, name, strnlen(name, sizeof thread->name - 1));
}

static void note_signal_stack(const stack_t *stack)
{
    if (!stack)
        return;
    lane_locals.signal_stack = (uintptr_t)stack->ss_sp;
    lane_locals.signal_stack_bytes = stack->ss_flags & SS_DISABLE ? 0 : stack->ss_size;
}

static void follow_limits(void)
{
    reserve_shrink(window_address_share());
    if (sampler_is_on() && !conditions_most_timers() && sampler_stop())
        sampler_note_gap(CONDITIONS_FEW_SIGNALS);
}

void host_effects_after(struct wrap_call *call, bool succeeded)
{
    enum catalog_effect effect = call->row->effect;
    if (effect == DOES_PRCTL || effect == DOES_SECCOMP)
        after_confinement(call, succeeded);
    if (effect == DOES_DLCLOSE) {
        rule_forget_unloadable();
        unloading_end();
    }
    /* A call that fails at a hole in its range has done its work up to there. */
    bool only_maps = call->probe.op == CATALOG_mmap && !(call->arguments[3] & MAP_FIXED);
    if ((effect == DOES_UNMAP && !only_maps) || effect == DOES_DLCLOSE)
        readable_forget();
    if (!succeeded)
        return;
    if (effect == DOES_PRCTL && (int)call->arguments[0] == PR_SET_NAME && lane_own())
        thread_read_name(lane_own()->thread);
    else if (effect == DOES_NAME_THREAD)
        lane_for_each(rename_thread, call);
    else if (effect == DOES_ALTSTACK)
        note_signal_stack((const stack_t *)call->arguments[0]);
    else if (effect == DOES_SET_LIMIT)
        follow_limits();
    else if (effect == DOES_DLCLOSE)
        record_modules_changed();
    if (call->probe.op == CATALOG_mmap)
        mapping_calls_note_mapped((uintptr_t)call->value);
}
