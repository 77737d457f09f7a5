/* What a function's return value says: whether it failed, and how many bytes it moved. */
#ifndef CPROF_PRELOAD_WRAP_CALL_RESULT_H
#define CPROF_PRELOAD_WRAP_CALL_RESULT_H

#include <string.h>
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

/* Whether the next two can say all about a call on a file that went well. */
INLINE bool result_is_plain(enum catalog_result result)
{
    const unsigned plain = 1U << RETURNS_INT | 1U << RETURNS_LONG | 1U << RETURNS_BYTES |
                           1U << RETURNS_ENTRY | 1U << RETURNS_ITEMS | 1U << RETURNS_LINE |
                           1U << RETURNS_LENGTH | 1U << RETURNS_CHARACTER | 1U << RETURNS_PUT;
    return plain >> result & 1;
}

INLINE bool result_is_whole(enum catalog_result result, const long *arguments, long value)
{
    return result == RETURNS_ITEMS ? value == arguments[2] : result_is_success(result, value);
}

/* The bytes that such a call moved, or that an allocation took. */
INLINE uint64_t result_plain_bytes(const struct catalog_row *row, const long *arguments, long value)
{
    switch (row->result) {
    case RETURNS_BYTES:
    case RETURNS_LENGTH:
        return (uint64_t)value;
    case RETURNS_ITEMS:
        return (uint64_t)value * (uint64_t)arguments[1];
    case RETURNS_CHARACTER:
        return 1;
    case RETURNS_LINE:
    case RETURNS_PUT:
        return strlen((const char *)arguments[0]);
    default:
        return result_block_bytes(row, arguments);
    }
}

/* Sets the outcome and the amount in call->result from call->value and errno. */
void result_decode(struct wrap_call *call);

/* What a function with no real definition returns, with ENOSYS. */
long result_unsupported(enum catalog_result result);

#endif
