#include "preload/wrap/effects/file_effects.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "preload/profile/stderr.h"
#include "preload/runtime/ending.h"
#include "preload/thread/descriptor_turns.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/subject.h"
#include "preload/wrap/names/absolute.h"
#include "preload/wrap/names/descriptor_races.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/paths.h"
#include "preload/wrap/names/peers.h"
#include "preload/wrap/names/record_locks.h"
#include "preload/wrap/names/sockets.h"

static bool exiting;

void file_effects_note_exit(void)
{
    exiting = true;
}

/* Until it exits, the program owns every descriptor, and a copy would keep its reader's pipe open.
 * A program that calls fclose(stderr) before then, as xz does, has nothing more to say there. */
static void before_losing(int descriptor, const struct wrap_call *call)
{
    descriptors_let_go((unsigned)descriptor, (unsigned)descriptor);
    if (LIKELY(descriptor != STDERR_FILENO) || !ending_is_reporter())
        return;
    if (exiting)
        stderr_keep();
    else if (call->probe.op == CATALOG_fclose)
        ending_report_early();
    else
        stderr_remember();
}

static bool changes_descriptors(const struct wrap_call *call)
{
    /* fcntl can also wait for a file lock, for as long as it likes. */
    if (call->row->effect == DOES_FCNTL)
        return call->probe.op != CATALOG_lockf &&
               ((int)call->arguments[1] == F_DUPFD || (int)call->arguments[1] == F_DUPFD_CLOEXEC);
    return catalog_acts(call->row, CHANGES_DESCRIPTORS);
}

static unsigned first_in_range(const struct wrap_call *call)
{
    int first = (int)call->arguments[0];
    return first < 0 && call->probe.op == CATALOG_closefrom ? 0 : (unsigned)first;
}

static unsigned last_in_range(const struct wrap_call *call)
{
    return call->probe.op == CATALOG_closefrom ? UINT_MAX : (unsigned)call->arguments[1];
}

/* A stream that was opened with the mode "m" goes around the stream tables. */
static bool is_closed_beneath(const struct wrap_call *call)
{
    enum { IS_MAPPED = 1 };
    return call->probe.op == CATALOG_fclose && call->descriptor >= 0 &&
           !(subject_stream(call)->_flags2 & IS_MAPPED);
}

/* Whether the call puts another file behind a number that the program chose. */
static bool replaces(const struct wrap_call *call)
{
    return call->row->effect == DOES_REOPEN ||
           (call->row->effect == DOES_DUP && call->row->arguments[1] != ARG_END &&
            call->arguments[1] != call->arguments[0]);
}

/* Returns the descriptor to forget as the call begins, or -1. */
static int prepare_to_lose(struct wrap_call *call)
{
    switch (call->row->effect) {
    case DOES_CLOSE:
    case DOES_REOPEN:
        call->descriptor = call->row->effect == DOES_CLOSE
                               ? subject_descriptor(call)
                               : subject_stream_descriptor((FILE *)call->arguments[2]);
        before_losing(call->descriptor, call);
        /* Forgotten on both sides of the call: another thread may get the number at once. But a
         * stream still has its buffer to write, and its own close is seen. */
        return call->row->effect == DOES_CLOSE && !is_closed_beneath(call) ? call->descriptor : -1;
    case DOES_DUP:
        if (!replaces(call))
            return -1;
        before_losing((int)call->arguments[1], call);
        return (int)call->arguments[1];
    default:
        return -1;
    }
}

/* The table changes while the call is under way, here and in file_effects_after(): no other thread
 * then marks a descriptor as open on the kernel's word. */
void file_effects_before(struct wrap_call *call)
{
    if (!changes_descriptors(call))
        return;
    if (replaces(call))
        call->replacement = descriptor_races_begin_replacing(call->row->effect == DOES_REOPEN);
    int lost = prepare_to_lose(call);
    descriptor_call_begin(call->probe.position);
    descriptors_forget(lost);
    if (call->row->effect == DOES_CLOSE_RANGE)
        descriptors_let_go(first_in_range(call), last_in_range(call));
    else if (call->row->effect == DOES_REOPEN)
        descriptors_let_go((unsigned)call->descriptor, (unsigned)call->descriptor);
    if (call->on_fifo)
        descriptor_call_awaits_peer();
}

void file_effects_note_open(int descriptor, file_name name, const char *path, long flags)
{
    bool literal = name && path && (flags & O_TMPFILE) != O_TMPFILE && paths_is_literal(path);
    descriptors_add(descriptor, literal ? name : 0);
}

static void note_opened(const struct wrap_call *call, int descriptor)
{
    const long *path = &call->arguments[call->subject_index];
    bool has_flags = call->row->arguments[call->subject_index + 1] == ARG_OFLAGS;
    file_effects_note_open(descriptor, call->file, (const char *)path[0], has_flags ? path[1] : 0);
}

static void note_pair(const int *ends, file_name name)
{
    descriptors_add(ends[0], name);
    descriptors_add(ends[1], name);
}

/* The kernel may have chosen the port, so it is asked; but it does not know a path's folder. */
static void note_bound(int descriptor, file_name name)
{
    descriptors_set(descriptor, name_has_prefix(name, "unix:/") ? name : 0);
}

static void note_success(struct wrap_call *call)
{
    const long *arguments = call->arguments;
    int made = (int)call->value, first = (int)arguments[0];
    switch (call->row->effect) {
    case DOES_OPEN:
        note_opened(call, made);
        break;
    case DOES_OPEN_STREAM:
    case DOES_REOPEN:
        note_opened(call, subject_stream_descriptor((FILE *)call->value));
        break;
    case DOES_OPEN_FOLDER:
        note_opened(call, subject_folder_descriptor((void *)call->value));
        break;
    case DOES_WATCH:
        peers_note_epoll_change(first, (int)arguments[1], (int)arguments[2]);
        break;
    case DOES_NEW_EPOLL:
        peers_note_new_epoll(made);
        /* fall through */
    case DOES_NEW_FD:
        if (call->probe.op != CATALOG_signalfd || made != first)
            descriptors_add(made, 0);
        break;
    case DOES_SOCKET:
        descriptors_add(made, sockets_name_new(first, (int)arguments[1], false));
        break;
    case DOES_SOCKET_PAIR:
        note_pair((int *)arguments[3], sockets_name_new(first, (int)arguments[1], true));
        break;
    case DOES_PIPE:
        note_pair((int *)arguments[0], name_of_text("pipe", 4, true));
        break;
    case DOES_RENAME:
        descriptors_forget_path(subject_file(call));
        break;
    case DOES_CLOSE_RANGE:
        descriptors_forget_range(first_in_range(call), last_in_range(call));
        break;
    case DOES_FCNTL:
        if (call->probe.op == CATALOG_lockf || (int)arguments[1] == F_SETLK ||
            (int)arguments[1] == F_SETLKW)
            record_locks_note(first);
        /* fall through */
    case DOES_DUP:
        if (changes_descriptors(call) && made != first)
            descriptors_copy(first, made);
        break;
    case DOES_ACCEPT:
        descriptors_add(made, subject_file(call));
        break;
    case DOES_CONNECT:
        descriptors_set(first, subject_file(call));
        peers_note_connect(first, subject_file(call));
        break;
    case DOES_LISTEN:
        sockets_note_listener(first);
        note_bound(first, descriptors_peek(first));
        break;
    case DOES_BIND:
        note_bound(first, subject_file(call));
        break;
    case DOES_CHDIR:
        absolute_forget_working_folder();
        break;
    default:
        break;
    }
}

static void end_replacing(struct wrap_call *call, bool succeeded)
{
    if (succeeded && !descriptor_races_is_contested(call->replacement))
        note_success(call);
    if (descriptor_races_is_contested(call->replacement))
        descriptors_forget(call->row->effect == DOES_REOPEN
                               ? subject_stream_descriptor((FILE *)call->value)
                               : (int)call->arguments[1]);
    descriptor_races_end_replacing(call->replacement);
}

void file_effects_after(struct wrap_call *call, bool succeeded)
{
    if (call->row->effect == DOES_CLOSE || call->row->effect == DOES_REOPEN)
        descriptors_forget(call->descriptor);
    if (replaces(call))
        end_replacing(call, succeeded);
    else if (succeeded ||
             (call->row->effect == DOES_CONNECT && (errno == EINPROGRESS || errno == EINTR)))
        note_success(call);
    if (changes_descriptors(call))
        descriptor_call_end(call->probe.position);
}
