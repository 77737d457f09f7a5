/* One module's file, opened to name addresses in it. */
#ifndef CPROF_CLI_MODEL_BINARY_H
#define CPROF_CLI_MODEL_BINARY_H

#include <elfutils/libdw.h>

#include "cli/model/symbols.h"

struct elf_file {
    int fd;
    Elf *elf; /* NULL when there is none */
};

struct binary {
    struct elf_file own, debug; /* both are known to match the module */
    bool changed;               /* another file is at the module's path */
    bool missing;               /* none is */
    Dwarf *dwarf;               /* NULL without debug information */
};

void binary_open(struct binary *binary, const struct module *module, enum symbols_effort effort);
void binary_close(struct binary *binary);

#endif
