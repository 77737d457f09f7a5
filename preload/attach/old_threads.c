#include "preload/attach/old_threads.h"

#include <string.h>

#include "preload/cpu/sampler.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/site.h"
#include "preload/record/fast.h"
#include "preload/record/lanes.h"
#include "preload/wrap/choice.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/peers.h"

/* Below any call's, as the thread's next call is the proof that this one has ended. */
enum { LOWEST_POSITION = 8 };

static uint64_t subject_of(const struct attach_thread *thread)
{
    enum catalog_argument kind = catalog_rows[thread->op].arguments[0];
    if (catalog_subject_kind(kind) == OP_ON_LOCK)
        return thread->object;
    if (kind == ARG_EPOLL)
        return name_ref(peers_of_epoll((int)thread->object));
    return kind == ARG_FD ? name_ref(descriptors_name((int)thread->object)) : 0;
}

static void open_call(struct lane *lane, const struct attach_thread *thread)
{
    /* With a site, the recorder would look for the user's frame on the wrong thread's stack. */
    struct probe_call call = {.op = (uint32_t)thread->op, .subject = subject_of(thread)};
    profile_ref ref = record_for(lane, lane->top->context, &call);
    if (!ref)
        return;
    struct profile_record *record = lane_at(lane, ref);
    if (thread->site)
        record->site = site_intern(thread->site, NULL);
    frame_push(lane, record, ref, LOWEST_POSITION)->start_ticks = clock_now();
    record->calls--;
}

void old_threads_add(const struct attach_thread *thread)
{
    struct lane *lane = lane_prepare(thread->tid);
    if (!lane)
        return;
    memcpy(lane->thread->name, thread->name, sizeof lane->thread->name);
    totals_start_for(&lane->totals, lane->thread, thread->tid, thread->runnable_ns);
    if ((uint32_t)thread->op < CATALOG_COUNT && !gate_paused() && choice_selects(thread->op))
        open_call(lane, thread);
    if (thread->takes_samples)
        sampler_prepare(lane);
}
