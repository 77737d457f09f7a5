#include "preload/wrap/subject.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/socket.h>

#include "preload/core/readable.h"
#include "preload/sys/compiler.h"
#include "preload/wrap/descriptors.h"
#include "preload/wrap/paths.h"
#include "preload/wrap/sockets.h"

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

int subject_stream_descriptor(const FILE *stream)
{
    /* fileno() would set errno. A stream on memory may leave the field 0, without being a file. */
    enum { IS_FILE = 0x2000 };
    return stream && stream->_flags & IS_FILE && stream->_fileno >= 0 ? stream->_fileno : -1;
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
    if (kind_of(call) == ARG_FOLDER)
        return subject_folder_descriptor((void *)call->arguments[call->subject_index]);
    return subject_stream_descriptor(subject_stream(call));
}

static file_name program_name(const char *program)
{
    long size = readable_string(program, PATH_MAX);
    if (size <= 0)
        return 0;
    return size < PATH_MAX && strchr(program, '/') ? paths_name(AT_FDCWD, program)
                                                   : name_of_text(program, (size_t)size, false);
}

/* The name of the address that a call on a socket gives, if any. */
static file_name address_name(const struct wrap_call *call, int descriptor)
{
    const long *arguments = call->arguments;
    const struct msghdr *message = (const struct msghdr *)arguments[1];
    if (call->row->effect == DOES_CONNECT || call->row->effect == DOES_BIND)
        return sockets_name_at(descriptor, (void *)arguments[1], (unsigned)arguments[2], true);
    if (call->probe.op == CATALOG_sendto && arguments[4])
        return sockets_name_at(descriptor, (void *)arguments[4], (unsigned)arguments[5], false);
    if (call->probe.op == CATALOG_sendmsg && readable_bytes(message, sizeof *message) &&
        message->msg_name)
        return sockets_name_at(descriptor, message->msg_name, message->msg_namelen, false);
    return 0;
}

static file_name look_up_file(const struct wrap_call *call)
{
    int index = call->subject_index;
    if (kind_of(call) == ARG_PATH) {
        bool at = index > 0 && call->row->arguments[index - 1] == ARG_AT;
        return paths_name(at ? (int)call->arguments[index - 1] : AT_FDCWD,
                          (const char *)call->arguments[index]);
    }
    if (UNLIKELY(kind_of(call) == ARG_PROGRAM))
        return program_name((const char *)call->arguments[index]);
    int descriptor = subject_descriptor(call);
    return address_name(call, descriptor) ?: descriptors_name(descriptor);
}

file_name subject_file(struct wrap_call *call)
{
    if (!call->file)
        call->file = look_up_file(call);
    return call->file;
}

void subject_find(struct wrap_call *call)
{
    if (kind_of(call) >= ARG_MUTEX)
        call->probe.subject = (uint64_t)call->arguments[call->subject_index];
    else if (kind_of(call) != ARG_END)
        call->probe.subject = name_ref(subject_file(call));
}
