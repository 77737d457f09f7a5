#include "preload/wrap/call/result.h"

#include <errno.h>
#include <linux/aio_abi.h>
#include <netdb.h>
#include <stdio.h>
#include <threads.h>

#include "preload/profile/gap.h"
#include "preload/wrap/call/call.h"
#include "preload/wrap/call/subject.h"

static uint64_t message_bytes(const struct mmsghdr *messages, int count)
{
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += messages[i].msg_len;
    return bytes;
}

static uint64_t event_bytes(const struct io_event *events, int count)
{
    uint64_t bytes = 0;
    for (int i = 0; i < count; i++)
        bytes += events[i].res > 0 ? (uint64_t)events[i].res : 0;
    return bytes;
}

static uint64_t at_most(uint64_t bytes, uint64_t room)
{
    return bytes < room ? bytes : room;
}

static uint64_t room_in(const struct msghdr *message)
{
    uint64_t room = 0;
    for (size_t i = 0; i < message->msg_iovlen; i++)
        room += message->msg_iov[i].iov_len;
    return room;
}

/* A peek leaves its bytes for the next call, and MSG_TRUNC reports those that did not fit too. */
static uint64_t bytes_received(const struct wrap_call *call, int flags)
{
    if (flags & MSG_PEEK)
        return 0;
    if (call->probe.op == CATALOG_recvmsg)
        return at_most((uint64_t)call->value, room_in((const struct msghdr *)call->arguments[1]));
    if (call->row->result == RETURNS_BYTES)
        return at_most((uint64_t)call->value, (uint64_t)call->arguments[2]);
    const struct mmsghdr *messages = (const struct mmsghdr *)call->arguments[1];
    uint64_t bytes = 0;
    for (int i = 0; i < (int)call->value; i++)
        bytes += at_most(messages[i].msg_len, room_in(&messages[i].msg_hdr));
    return bytes;
}

/* How many bytes their characters take is known to libc's converter alone. */
static void admit_wide_bytes(const struct wrap_call *call)
{
    static bool is_admitted;
    const FILE *stream = subject_stream(call);
    if (call->verdict != PROBE_IGNORED && stream && stream->_mode > 0 &&
        !__atomic_load_n(&is_admitted, __ATOMIC_RELAXED) &&
        !__atomic_exchange_n(&is_admitted, true, __ATOMIC_RELAXED))
        gap_note(GAP_UNTRACED_CALLS, "bytes of wide streams",
                 "their functions count no bytes; the reads and writes beneath them do");
}

static uint64_t bytes_moved(const struct wrap_call *call)
{
    int flags_index = call->row->group == GROUP_NET ? catalog_argument(call->row, ARG_RECEIVE) : -1;
    if (UNLIKELY(flags_index >= 0 && call->arguments[flags_index] & RESULT_MISLEADING_FLAGS))
        return bytes_received(call, (int)call->arguments[flags_index]);
    switch (call->row->result) {
    case RETURNS_PRINTED:
        return (unsigned)call->value;
    case RETURNS_STREAMED:
    case RETURNS_WIDE_LINE:
        admit_wide_bytes(call);
        return call->result.amount;
    case RETURNS_EVENTS:
        return event_bytes((const struct io_event *)call->arguments[3], (int)call->value);
    case RETURNS_MESSAGES:
        return message_bytes((const struct mmsghdr *)call->arguments[1], (int)call->value);
    default:
        return result_plain_bytes(call->row, call->arguments, call->value);
    }
}

static uint32_t errno_or(int otherwise)
{
    return errno > 0 && errno < OUTCOME_ADDRINFO ? (uint32_t)errno : (uint32_t)otherwise;
}

static uint32_t stream_failure(const struct wrap_call *call)
{
    FILE *stream = subject_stream(call);
    return stream && ferror_unlocked(stream) ? errno_or(EIO) : 0;
}

static uint32_t thread_failure(int code)
{
    return code == thrd_busy       ? EBUSY
           : code == thrd_timedout ? ETIMEDOUT
           : code == thrd_nomem    ? ENOMEM
                                   : EINVAL;
}

static uint32_t host_failure(int code)
{
    return code > 0 ? OUTCOME_HERRNO + (uint32_t)code : errno_or(EIO);
}

static uint32_t failure(const struct wrap_call *call)
{
    int code = (int)call->value;
    switch (call->row->result) {
    case RETURNS_CODE:
    case RETURNS_ALIGNED:
        return (uint32_t)code % OUTCOME_ADDRINFO;
    case RETURNS_THRD:
        return thread_failure(code);
    case RETURNS_BLOCK: /* NULL is a fair answer to a request for nothing */
        for (int i = 0; i < CATALOG_ARGUMENTS; i++)
            if (call->row->arguments[i] == ARG_SIZE && !call->arguments[i])
                return 0;
        return errno_or(ENOMEM);
    case RETURNS_ENTRY:
        return errno_or(0);
    case RETURNS_ADDRINFO:
        return code == EAI_SYSTEM ? errno_or(EIO) : OUTCOME_ADDRINFO + (uint32_t)-code % 256;
    case RETURNS_HOST:
        return host_failure(h_errno);
    case RETURNS_HOST_CODE:
        if (code)
            return (uint32_t)code % OUTCOME_ADDRINFO;
        return *(void **)call->arguments[4] ? 0 : host_failure(*(int *)call->arguments[5]);
    case RETURNS_ITEMS:
        return call->value == call->arguments[2] ? 0 : stream_failure(call);
    case RETURNS_LINE:
    case RETURNS_LENGTH:
    case RETURNS_CHARACTER:
    case RETURNS_STREAMED:
    case RETURNS_WIDE_LINE:
        return stream_failure(call);
    default:
        return errno_or(EIO);
    }
}

void result_decode(struct wrap_call *call)
{
    if (LIKELY(result_is_success(call->row->result, call->value))) {
        call->result.amount = bytes_moved(call);
        return;
    }
    call->result.outcome = failure(call);
    if (call->row->result == RETURNS_ITEMS)
        call->result.amount = result_plain_bytes(call->row, call->arguments, call->value);
}

long result_unsupported(enum catalog_result result)
{
    errno = ENOSYS;
    if (result == RETURNS_ADDRINFO)
        return EAI_SYSTEM;
    if (result == RETURNS_THRD)
        return thrd_error;
    if (result == RETURNS_CODE || result == RETURNS_ALIGNED || result == RETURNS_HOST_CODE)
        return ENOSYS;
    return result_is_success(result, 0) ? -1 : 0;
}
