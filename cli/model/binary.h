/* One module's file and its separate debug file, opened through libdwfl to name addresses in it. */
#ifndef CPROF_CLI_MODEL_BINARY_H
#define CPROF_CLI_MODEL_BINARY_H

#include <elfutils/libdwfl.h>

#include "common/query/names.h"

struct binary {
    Dwfl *session;
    Dwfl_Module *module; /* at the file's own addresses; NULL if no file matches the run's */
    Dwarf *dwarf;        /* NULL without debug information, and before binary_read_dwarf() */
    Dwarf_Addr bias;     /* what the file's addresses add to those in `dwarf` */
    uint64_t compressed_bytes;
    bool is_quick, wants_debug_file;
    bool has_dwarf;     /* some file of it that was opened has, whether or not libdw can read it */
    bool is_unreadable; /* libdw could not */
    bool uses_zstd;
    bool changed; /* another file is at the module's path */
    bool missing; /* none is */
};

/* `binary` must be zero, and must not move. If `quick`, large compressed debug information is left
 * out. libdwfl asks a server for a debug file only if DEBUGINFOD_URLS is set. */
void binary_open(struct binary *binary, const struct module *module, bool quick);
void binary_read_dwarf(struct binary *binary);

/* Whether debug information is known to be absent or of no use. If so, what would bring it. */
bool binary_lacks_dwarf(const struct binary *binary);
const char *binary_remedy(const struct binary *binary, struct names *names);

void binary_close(struct binary *binary);

#endif
