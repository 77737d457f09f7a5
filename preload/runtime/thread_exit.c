#include "preload/runtime/thread_exit.h"

#include "preload/cpu/sampler.h"
#include "preload/record/frames.h"
#include "preload/record/lanes.h"
#include "preload/record/probe.h"
#include "preload/thread/lane.h"
#include "preload/thread/thread.h"

static void (*end_callback)(void);

void thread_exit_observe(void (*callback)(void))
{
    end_callback = callback;
}

void thread_exit_note(void)
{
    struct lane *lane = lane_own();
    if (!lane)
        return;
    if (end_callback)
        end_callback();
    /* Cancellation and pthread_exit leave calls open. */
    probe_unwind(UINTPTR_MAX - FRAME_KIND_MASK);
    thread_read_name(lane->thread);
    thread_end(lane);
    sampler_end_thread(NULL);
    thread_gone(lane->thread);
}
