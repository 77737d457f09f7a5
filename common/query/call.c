#include "common/query/call.h"

#include "common/format/waiting.h"

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool call_is_idle(const struct call *call, uint64_t duration_ns)
{
    const char *file = call->file;
    if (call->on_fifo && duration_ns >= WAITING_LEAST_NS)
        return true;
    return call->idle || (call->function->flags & OP_READS && duration_ns >= WAITING_LEAST_NS &&
                          file && waiting_is_for_peer(file) && strcmp(file, FOLDED_FILES) != 0);
}

/* Fortran's bindings have names in lower case, and call the profiling interface. */
static bool is_mpi(const struct path *path)
{
    const char *name = path ? path->function->symbol : "";
    name += *name == 'P' || *name == 'p';
    return (*name == 'M' && starts_with(name, "MPI_")) ||
           (*name == 'm' && name[1] == 'p' && starts_with(name, "mpi_"));
}

bool call_enters_mpi(const struct call *call)
{
    return is_mpi(call->path) && !is_mpi(call->path->parent);
}
