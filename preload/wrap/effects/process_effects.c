#include "preload/wrap/effects/process_effects.h"

#include <fcntl.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/profile/gap.h"
#include "preload/profile/intern.h"
#include "preload/profile/launches.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/process.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/fork_copy.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/side_stack.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/thread/lane.h"
#include "preload/thread/readable.h"
#include "preload/thread/thread.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/effects/fork_handlers.h"
#include "preload/wrap/effects/obstacle.h"
#include "preload/wrap/effects/spawn.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/descriptor_races.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/name.h"

static profile_ref program_of(struct wrap_call *call)
{
    if (name_ref(subject_file(call)) > PROBE_FOLDED)
        return name_ref(call->file);
    const char *name = (const char *)call->arguments[call->subject_index];
    long size = readable_string(name, PATH_MAX);
    return size > 0 ? intern_text(name, (size_t)size, STORE_DETAIL) : 0;
}

/* libc does not say which pid system() and popen() start, so try what their shell will. */
static void before_shell(const struct wrap_call *call)
{
    if (call->obstacle || !store_is_within_reach(&mapping_store))
        gap_note(GAP_UNTRACED_PROCESS, "/bin/sh",
                 call->obstacle ?: "started by system or popen, and could not open the profile");
}

static void read_totals(struct lane *lane, void *unused)
{
    (void)unused;
    thread_read_totals(lane);
}

/* Most children start a program at once, and what they learn for that is lost with them. */
static void learn_for_children(const struct catalog_row *rows)
{
    bool starts_programs = false;
    for (unsigned id = 0; id < CATALOG_COUNT; id++) {
        bool is_exec = rows[id].effect == DOES_EXEC || rows[id].effect == DOES_EXEC_ENV;
        if (is_exec && op_definitions[id])
            starts_programs |= op_ref(id) != 0;
    }
    if (starts_programs)
        obstacle_learn_loader();
}

static void before_fork(const struct wrap_call *call)
{
    static bool has_forked;
    if (!__atomic_load_n(&has_forked, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&has_forked, true, __ATOMIC_RELAXED))
        ON_SIDE_STACK(learn_for_children, catalog_rows);
    if (call->probe.op == CATALOG_fork || call->probe.op == CATALOG_daemon)
        fork_handlers_begin_call(call->probe.position);
    else
        descriptor_call_begin(call->probe.position);
    descriptor_races_begin_fork();
    fork_copy_take();
}

void process_effects_before(struct wrap_call *call)
{
    runtime_publish();
    switch (call->row->effect) {
    case DOES_DAEMON:
        ending_hand_over();
        /* fall through */
    case DOES_FORK:
    case DOES_DETACH:
        before_fork(call);
        break;
    case DOES_EXEC:
    case DOES_EXEC_ENV:
        descriptors_check_all();
        call->launch = launches_add(lane_process(), false, program_of(call), call->obstacle);
        if (lane_process() == process_self)
            ON_SIDE_STACK(lane_for_each, read_totals, NULL);
        process_set_state(lane_process(), PROCESS_REPLACED, 0);
        break;
    case DOES_SPAWN:
        call->launch = launches_add(lane_process(), true, program_of(call), call->obstacle);
        if (!call->arguments[0])
            call->arguments[0] = (long)&call->child_pid;
        break;
    case DOES_SHELL:
        before_shell(call);
        break;
    case DOES_EXIT:
        ending_finish((int)call->arguments[0] & 0xff);
        break;
    default:
        break;
    }
}

static void after_fork(struct wrap_call *call)
{
    if ((int)call->value == 0 && call->probe.op != CATALOG_login_tty) {
        fork_handlers_enter_child();
        call->verdict = PROBE_IGNORED; /* the call was the parent's */
    } else {
        descriptor_call_end(call->probe.position);
    }
    fork_copy_drop();
    if (call->row->effect != DOES_FORK) {
        descriptors_forget_range(STDIN_FILENO, STDERR_FILENO);
        if (call->probe.op == CATALOG_login_tty)
            descriptors_forget((int)call->arguments[0]);
        absolute_forget_working_folder();
    }
}

void process_effects_after(struct wrap_call *call, bool succeeded)
{
    switch (call->row->effect) {
    case DOES_FORK:
    case DOES_DETACH:
    case DOES_DAEMON:
        after_fork(call);
        break;
    case DOES_EXEC:
    case DOES_EXEC_ENV:
        process_set_state(lane_process(), PROCESS_RUNNING, 0);
        /* fall through */
    case DOES_SPAWN:
        if (call->launch && succeeded)
            launches_note_spawned(call->launch, spawn_child(call));
        else if (call->launch)
            launches_note_failed(call->launch);
        break;
    default:
        break;
    }
}
