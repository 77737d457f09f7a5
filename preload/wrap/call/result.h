/* What a function's return value says: whether it failed, and how many bytes it moved. */
#ifndef CPROF_PRELOAD_WRAP_CALL_RESULT_H
#define CPROF_PRELOAD_WRAP_CALL_RESULT_H

#include <sys/socket.h>

#include "common/format/catalog.h"
#include "preload/sys/compiler.h"
#include "preload/wrap/call/call.h"

/* True when the call surely succeeded; otherwise result_decode() has the last word. */
INLINE bool result_is_success(enum catalog_result result, long value)
{
    switch (result) {
    case RETURNS_NOTHING:
    case RETURNS_VALUE:
        return true;
    case RETURNS_INT:
        return (int)value != -1;
    case RETURNS_LONG:
    case RETURNS_BYTES:
    case RETURNS_MAPPING:
        return value != -1;
    case RETURNS_CODE: /* the one thread that a barrier picks gets -1 */
    case RETURNS_ALIGNED:
        return (int)value <= 0;
    case RETURNS_THRD:
    case RETURNS_ADDRINFO:
        return (int)value == 0;
    case RETURNS_POINTER:
    case RETURNS_BLOCK:
    case RETURNS_ENTRY:
    case RETURNS_HOST:
    case RETURNS_LINE:
    case RETURNS_WIDE_LINE:
        return value != 0;
    case RETURNS_MESSAGES:
    case RETURNS_EVENTS:
    case RETURNS_CHARACTER:
    case RETURNS_PRINTED:
    case RETURNS_STREAMED:
    case RETURNS_PUT:
        return (int)value >= 0;
    case RETURNS_LENGTH:
        return value >= 0;
    default:
        return false;
    }
}

/* With these flags, what the recv family returns is not what it moved. */
enum { RESULT_MISLEADING_FLAGS = MSG_PEEK | MSG_TRUNC };

/* The bytes that a successful allocation took. */
INLINE uint64_t result_block_bytes(const struct catalog_row *row, const long *arguments)
{
    if (row->result != RETURNS_BLOCK && row->result != RETURNS_ALIGNED &&
        row->result != RETURNS_MAPPING)
        return 0;
    /* Written out, so that it folds away for a constant row. */
    return (row->arguments[0] == ARG_SIZE ? (uint64_t)arguments[0] : 1) *
           (row->arguments[1] == ARG_SIZE ? (uint64_t)arguments[1] : 1) *
           (row->arguments[2] == ARG_SIZE ? (uint64_t)arguments[2] : 1);
}

/* Sets the outcome and the amount in call->result from call->value and errno. */
void result_decode(struct wrap_call *call);

/* What a function with no real definition returns, with ENOSYS. */
long result_unsupported(enum catalog_result result);

#endif
