/* One module's file and its separate debug file, opened through libdwfl to name addresses in it. */
#ifndef CPROF_CLI_MODEL_BINARY_H
#define CPROF_CLI_MODEL_BINARY_H

#include <elfutils/libdwfl.h>

#include "common/query/names.h"

struct binary {
    Dwfl *session;
    Dwfl_Module *module; /* at the file's own addresses; NULL if no file matches the run's */
    Dwarf *dwarf;        /* NULL without debug information */
    Dwarf_Addr bias;     /* what the file's addresses add to those in `dwarf` */
    uint64_t compressed_bytes;
    bool wants_debug_file;
    bool changed; /* another file is at the module's path */
    bool missing; /* none is */
};

/* `binary` must be zero, and must not move. If `quick`, large compressed debug information is left
 * out. libdwfl asks a server for a debug file only if DEBUGINFOD_URLS is set. */
void binary_open(struct binary *binary, const struct module *module, bool quick);
void binary_close(struct binary *binary);

#endif
