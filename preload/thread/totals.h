/* The kernel's totals for a thread, kept up in its entry. Async-signal-safe.
 *
 * A reading of the CPU clock and the counts of switches takes two quick system calls. The time on
 * the run queue and the IO are in /proc, which is dear and takes a descriptor, so it is read
 * seldom. In between, a thread that never slept was runnable whenever it was not running. */
#ifndef CPROF_PRELOAD_THREAD_TOTALS_H
#define CPROF_PRELOAD_THREAD_TOTALS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"

enum { TOTALS_STALLS = 8 };

/* One thread's working state. */
struct totals {
    struct profile_thread *thread;
    int tid;
    bool lacks_io; /* its entry does not cover all that the kernel counts for the tid */
    bool is_busy;  /* a reading is under way, perhaps by another thread */
    struct totals_reading {
        uint64_t ticks, paused_ns, cpu_ns;
        uint64_t major_faults, sleeps, preemptions;
    } latest;
    uint64_t counted_cpu_ns; /* as in the entry, which others can change */

    /* Since /proc was last read: the time off the CPU, how much of that was not paused, and how
     * much was taken for runnable. */
    uint64_t off_ns, unpaused_off_ns, guessed_ns;
    uint64_t kernel_runnable_ns; /* what it said then */
    uint64_t own_read_bytes;
    uint64_t start_ticks, files_due_ticks;

    /* The latest spans between readings in which the thread was preempted. */
    uint32_t stall_count;
    struct totals_stall {
        uint64_t start_ticks, end_ticks;
        uint32_t off_us;
        bool slept; /* as well */
    } stalls[TOTALS_STALLS];
};

/* The CPU clock of any thread of the process, as the kernel encodes it. */
static inline int totals_cpu_clock(int tid)
{
    enum { BY_SCHEDULER = 2, OF_THREAD = 4 };
    return (int)(~(unsigned)tid << 3 | OF_THREAD | BY_SCHEDULER);
}

/* Begins for the calling thread. One that an exec left has counted for an earlier program: if the
 * result is true, call totals_read_earlier() next, in a descriptor turn. */
bool totals_start(struct totals *totals, struct profile_thread *thread, int tid, bool follows_exec);
void totals_read_earlier(void *totals);

/* Begins for another thread, whose past is not to count. Once it comes by, it takes them over. */
void totals_start_for(struct totals *totals, struct profile_thread *thread, int tid,
                      uint64_t runnable_ns);
void totals_take_over(struct totals *totals);

/* Takes a reading, from any thread of the process. False if that cannot be done now. */
bool totals_read(struct totals *totals);

/* Reads /proc. Call it in a descriptor turn, just after a reading. */
void totals_read_files(void *totals);

/* Whether, by the latest reading, it is time for that again. */
bool totals_files_are_due(const struct totals *totals);

/* How much of a call that the calling thread has just ended was spent waiting for a CPU. */
uint32_t totals_preempted_us(struct totals *totals, uint64_t start_ticks, uint64_t ticks,
                             bool may_sleep);

#endif
