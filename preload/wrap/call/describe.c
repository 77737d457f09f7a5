#include "preload/wrap/call/describe.h"

#include <fcntl.h>

#include "common/format/outcome.h"
#include "preload/record/probe_call.h"
#include "preload/thread/readable.h"
#include "preload/wrap/call/call.h"

enum { LONGEST_STRING = 160 };

static void add_string(struct text *out, const char *string)
{
    readable_doubt();
    long size = readable_string(string, LONGEST_STRING);
    if (size < 0)
        text_format(out, string ? "%p" : "NULL", string);
    else
        text_format(out, "\"%.*s\"%s", (int)size, string, size == LONGEST_STRING ? "…" : "");
}

static void add_open_flags(struct text *out, int flags)
{
#define NAMED(flag)                                                                                \
    {                                                                                              \
        flag, #flag                                                                                \
    }
    static const struct {
        int bits;
        char name[12];
    } names[] = {NAMED(O_CREAT),   NAMED(O_EXCL),     NAMED(O_NOCTTY),    NAMED(O_TRUNC),
                 NAMED(O_APPEND),  NAMED(O_NONBLOCK), NAMED(O_SYNC),      NAMED(O_DSYNC),
                 NAMED(O_DIRECT),  NAMED(O_TMPFILE),  NAMED(O_DIRECTORY), NAMED(O_NOFOLLOW),
                 NAMED(O_NOATIME), NAMED(O_CLOEXEC),  NAMED(O_PATH)};
#undef NAMED
    int access = flags & O_ACCMODE;
    text_add(out, access == O_RDONLY ? "O_RDONLY" : access == O_WRONLY ? "O_WRONLY" : "O_RDWR");
    flags &= ~O_ACCMODE;
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if ((flags & names[i].bits) == names[i].bits) {
            text_format(out, "|%s", names[i].name);
            flags &= ~names[i].bits;
        }
    if (flags)
        text_format(out, "|0x%x", flags);
}

static void add_argument(struct text *out, enum catalog_argument kind, long value)
{
    switch (kind) {
    case ARG_AT:
    case ARG_INT:
    case ARG_FD:
    case ARG_DESCRIPTOR:
    case ARG_SELECTED:
    case ARG_EPOLL:
        text_format(out, kind == ARG_AT && (int)value == AT_FDCWD ? "AT_FDCWD" : "%d", (int)value);
        break;
    case ARG_LONG:
        text_format(out, "%ld", value);
        break;
    case ARG_SIZE:
        text_format(out, "%lu", value);
        break;
    case ARG_HEX:
    case ARG_RECEIVE:
        text_format(out, "0x%x", (unsigned)value);
        break;
    case ARG_MODE:
        text_format(out, "0%o", (unsigned)value);
        break;
    case ARG_OFLAGS:
        add_open_flags(out, (int)value);
        break;
    case ARG_BUFFER:
    case ARG_MESSAGE:
        text_add(out, "…");
        break;
    case ARG_STRING:
    case ARG_PATH:
    case ARG_PROGRAM:
        add_string(out, (const char *)value);
        break;
    default:
        text_format(out, value ? "%p" : "NULL", (void *)value);
    }
}

static bool is_passed(const struct wrap_call *call, int index)
{
    enum catalog_argument kind = call->row->arguments[index];
    if (kind == ARG_MODE && index > 0 && call->row->arguments[index - 1] == ARG_OFLAGS)
        return call->arguments[index - 1] & O_CREAT ||
               (call->arguments[index - 1] & O_TMPFILE) == O_TMPFILE;
    return kind != ARG_END && kind != ARG_STDIN && kind != ARG_STDOUT;
}

void describe_call(const struct probe_call *probe, struct text *out)
{
    const struct wrap_call *call = (const struct wrap_call *)probe;
    text_format(out, "%s(", call->row->name);
    for (int i = 0; i < CATALOG_ARGUMENTS && is_passed(call, i); i++) {
        text_add(out, i ? ", " : "");
        add_argument(out, call->row->arguments[i], call->arguments[i]);
    }
    text_add(out, ")");
}

static enum catalog_argument kind_of_value(enum catalog_result result)
{
    switch (result) {
    case RETURNS_LONG:
    case RETURNS_BYTES:
    case RETURNS_ITEMS:
    case RETURNS_LENGTH:
        return ARG_LONG;
    case RETURNS_POINTER:
    case RETURNS_BLOCK:
    case RETURNS_MAPPING:
    case RETURNS_ENTRY:
    case RETURNS_HOST:
    case RETURNS_LINE:
    case RETURNS_WIDE_LINE:
        return ARG_POINTER;
    case RETURNS_CHARACTER:
    case RETURNS_STREAMED:
        return ARG_BUFFER;
    default:
        return ARG_INT;
    }
}

void describe_result(const struct probe_result *result, struct text *out)
{
    const struct wrap_call *call =
        (const struct wrap_call *)((const char *)result - offsetof(struct wrap_call, result));
    describe_call(&call->probe, out);
    if (call->row->result == RETURNS_NOTHING)
        return;
    text_add(out, " = ");
    add_argument(out, kind_of_value(call->row->result), call->value);
    if (result->outcome & ~(uint32_t)OUTCOME_CONTENDED) {
        text_add(out, " ");
        outcome_name(out, result->outcome);
    }
    if (result->outcome & OUTCOME_CONTENDED)
        text_add(out, " contended");
}
