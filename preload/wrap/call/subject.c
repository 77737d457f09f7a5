#include "preload/wrap/call/subject.h"

#include <aio.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "common/format/waiting.h"
#include "preload/budget/budget.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/record/probe.h"
#include "preload/sys/compiler.h"
#include "preload/sys/hash.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/name.h"
#include "preload/wrap/names/paths.h"
#include "preload/wrap/names/peers.h"
#include "preload/wrap/names/recheck_budget.h"
#include "preload/wrap/names/sockets.h"

static enum catalog_argument kind_of(const struct wrap_call *call)
{
    return call->subject_index < 0 ? ARG_END : call->row->arguments[call->subject_index];
}

FILE *subject_stream(const struct wrap_call *call)
{
    switch (kind_of(call)) {
    case ARG_STREAM:
        return (FILE *)call->arguments[call->subject_index];
    case ARG_STDIN:
        return stdin;
    case ARG_STDOUT:
        return stdout;
    default:
        return NULL;
    }
}

int subject_folder_descriptor(void *folder)
{
    return folder ? dirfd(folder) : -1;
}

int subject_descriptor(const struct wrap_call *call)
{
    if (LIKELY(kind_of(call) == ARG_FD)) {
        int descriptor = (int)call->arguments[call->subject_index];
        return descriptor < 0 ? -1 : descriptor;
    }
    if (kind_of(call) == ARG_REQUEST) /* libc reads it unchecked too */
        return ((const struct aiocb *)call->arguments[call->subject_index])->aio_fildes;
    if (kind_of(call) == ARG_FOLDER)
        return subject_folder_descriptor((void *)call->arguments[call->subject_index]);
    return subject_stream_descriptor(subject_stream(call));
}

static file_name program_name(const char *program)
{
    readable_doubt();
    long size = readable_string(program, PATH_MAX);
    if (size <= 0)
        return 0;
    return size < PATH_MAX && strchr(program, '/') ? paths_name(AT_FDCWD, program, true)
                                                   : name_of_text(program, (size_t)size, false);
}

static file_name path_name(const struct wrap_call *call, bool accepted)
{
    int index = call->subject_index;
    bool at = index > 0 && call->row->arguments[index - 1] == ARG_AT;
    const char *path = (const char *)call->arguments[index];
    if (!accepted)
        readable_doubt();
    return paths_name(at ? (int)call->arguments[index - 1] : AT_FDCWD, path, accepted);
}

static bool joins_address(const struct wrap_call *call)
{
    return call->row->effect == DOES_CONNECT || call->row->effect == DOES_BIND;
}

static bool may_send_to_address(const struct wrap_call *call)
{
    int peer = catalog_argument(call->row, ARG_PEER);
    return !joins_address(call) &&
           (peer >= 0 ? call->arguments[peer] != 0 : catalog_names_peer(call->row));
}

/* The name of the address that a call on a socket gives, if any. */
static file_name address_name(const struct wrap_call *call, bool accepted)
{
    int peer = catalog_argument(call->row, ARG_PEER);
    const void *address = peer < 0 ? NULL : (const void *)call->arguments[peer];
    unsigned size = (unsigned)call->arguments[peer + 1];
    if (!accepted)
        readable_doubt();
    if (peer < 0) {
        const struct msghdr *message = (const struct msghdr *)call->arguments[1];
        if (!accepted && !readable_bytes(message, sizeof *message))
            return 0;
        address = message->msg_name;
        size = message->msg_namelen;
    }
    size = size < sizeof(struct sockaddr_un) ? size : sizeof(struct sockaddr_un);
    if (!address || (!accepted && !readable_bytes(address, size)))
        return 0;
    return sockets_name_at(subject_descriptor(call), address, size, joins_address(call));
}

static file_name look_up_file(const struct wrap_call *call)
{
    if (kind_of(call) == ARG_PATH)
        return path_name(call, false);
    if (UNLIKELY(kind_of(call) == ARG_PROGRAM))
        return program_name((const char *)call->arguments[call->subject_index]);
    if (call->probe.op == CATALOG_mmap && call->arguments[3] & MAP_ANONYMOUS)
        return 0;
    bool has_address = joins_address(call) || (may_send_to_address(call) && !call->subject_is_late);
    return (has_address ? address_name(call, false) : 0)
               ?: descriptors_name(subject_descriptor(call));
}

file_name subject_file(struct wrap_call *call)
{
    if (!call->file)
        call->file = look_up_file(call);
    return call->file;
}

static file_name polled_name(const struct wrap_call *call, bool accepted)
{
    return peers_of_poll((const struct pollfd *)call->arguments[0],
                         (unsigned long)call->arguments[1], accepted);
}

static void find_polled(struct wrap_call *call)
{
    if ((unsigned long)call->arguments[1] - 1 >= PEERS_MOST_WATCHED)
        return;
    call->subject_is_late = gate.fast && !recheck_budget_take();
    if (!call->subject_is_late)
        call->probe.subject = name_ref(polled_name(call, false));
}

file_name subject_unnamed_file(void)
{
    static THREAD_LOCAL uint32_t count;
    return name_folded((uint32_t)hash_word((uintptr_t)&count, ++count));
}

/* An open that is still waiting has no descriptor to ask about, as with the thread that each .NET
 * process keeps for a debugger. So the latest FIFOs that the process made are known by name. */
static bool opens_own_fifo(const struct wrap_call *call)
{
    enum { FIFOS_KEPT = 4 };
    static profile_ref fifos[FIFOS_KEPT];
    static uint32_t count;
    profile_ref name = name_ref(call->file);
    if (name <= PROBE_FOLDED)
        return false;
    if (call->probe.op == CATALOG_mkfifo || call->probe.op == CATALOG_mkfifoat)
        __atomic_store_n(&fifos[__atomic_fetch_add(&count, 1, __ATOMIC_RELAXED) % FIFOS_KEPT], name,
                         __ATOMIC_RELAXED);
    if (call->row->effect != DOES_OPEN && call->row->effect != DOES_OPEN_STREAM)
        return false;
    for (size_t i = 0; i < FIFOS_KEPT; i++)
        if (__atomic_load_n(&fifos[i], __ATOMIC_RELAXED) == name)
            return true;
    return false;
}

bool subject_is_read_fifo(const struct wrap_call *call)
{
    return call->row->flags & OP_READS && call->row->group != GROUP_NET &&
           descriptors_is_fifo(subject_descriptor(call));
}

void subject_find(struct wrap_call *call)
{
    enum catalog_argument kind = kind_of(call);
    if (catalog_subject_kind(kind) == OP_ON_LOCK) {
        call->probe.subject = (uint64_t)call->arguments[call->subject_index];
    } else if (kind == ARG_EPOLL) {
        call->probe.subject = name_ref(peers_of_epoll((int)call->arguments[0]));
    } else if (kind == ARG_POLLED) {
        find_polled(call);
    } else if (kind == ARG_SELECTED) {
        call->probe.subject =
            name_ref(peers_of_select((int)call->arguments[0], call->arguments + 1));
    } else if (UNLIKELY(budget_spares_names) && kind == ARG_PATH &&
               call->row->effect != DOES_RENAME) {
        call->probe.subject = name_ref(call->file = subject_unnamed_file());
    } else if (kind != ARG_END) {
        call->subject_is_late =
            (kind == ARG_PATH
                 ? subject_path_can_wait(call->row, call->arguments, call->subject_index)
                 : may_send_to_address(call)) &&
            gate.fast && !recheck_budget_take();
        if (!call->subject_is_late)
            call->probe.subject = name_subject(subject_file(call));
        else if (kind != ARG_PATH)
            call->probe.subject = name_ref(subject_file(call));
        call->on_fifo = kind == ARG_PATH ? opens_own_fifo(call) : subject_is_read_fifo(call);
    }
}

void subject_mark_fifo(const struct wrap_call *call)
{
    if (call->verdict == PROBE_OPEN && call->token.record->subject)
        __atomic_fetch_or(&call->token.record->flags, RECORD_ON_FIFO, __ATOMIC_RELAXED);
}

void subject_note_open(const struct wrap_call *call, uint64_t end_ticks)
{
    if (clock_to_ns(end_ticks - call->token.start_ticks) >= WAITING_LEAST_NS &&
        descriptors_is_fifo(call->row->effect == DOES_OPEN
                                ? (int)call->value
                                : subject_stream_descriptor((const FILE *)call->value)))
        subject_mark_fifo(call);
}

/* Whether a failure is one that only the look-up of the call's path can lead to. */
static bool path_was_looked_up(const struct wrap_call *call)
{
    /* A call such as link() can fail on its other string first. */
    if (call->subject_index > (call->row->arguments[0] == ARG_AT))
        return false;
    if (call->result.outcome == EINVAL) /* it is no link */
        return (call->probe.op == CATALOG_readlink || call->probe.op == CATALOG_readlinkat) &&
               (int)call->arguments[call->subject_index + 2] > 0;
    return subject_error_is_of_look_up(call->result.outcome);
}

/* Other failures can come before the kernel has looked at the pointer. */
static bool was_accepted(const struct wrap_call *call)
{
    uint32_t outcome = call->result.outcome;
    if (outcome && kind_of(call) == ARG_PATH)
        return path_was_looked_up(call);
    return !outcome || outcome == ENOENT || (outcome == EAGAIN && kind_of(call) == ARG_FD);
}

bool subject_may_change(const struct wrap_call *call)
{
    return call->row->arguments[1] != ARG_MESSAGE || !was_accepted(call) ||
           ((const struct msghdr *)call->arguments[1])->msg_name;
}

void subject_find_late(struct wrap_call *call)
{
    bool accepted = was_accepted(call);
    call->file = kind_of(call) == ARG_PATH ? path_name(call, accepted)
                 : kind_of(call) == ARG_POLLED ? polled_name(call, accepted) : address_name(call, accepted) ?: call->file;
    call->probe.subject = name_ref(call->file);
}
