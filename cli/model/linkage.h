/* The functions that a program and its libraries take from each other, read from their files. */
#ifndef CPROF_CLI_MODEL_LINKAGE_H
#define CPROF_CLI_MODEL_LINKAGE_H

#include <stdbool.h>
#include <stddef.h>

/* Modules are named by file name, without folders. */
struct linkage_import {
    const char *name, *caller, *library;
    bool by_address; /* through a pointer, not a PLT entry */
};

struct linkage_export {
    const char *name, *library;
    size_t order; /* of its module: the first definition wins */
};

struct linkage {
    struct linkage_import *imports; /* by name, then caller */
    struct linkage_export *exports; /* by name, then order */
    size_t import_count, export_count;
    const char **paths; /* of the program, then of its libraries, then NULL */
    char *listing;      /* holds the libraries' names */
    struct Elf **files; /* hold the symbols' names */
};

/* Reads the program and what it loads at its start, without running it. The result refers to
 * `path`, and lasts until the command ends. Says why and returns false if the file is no
 * dynamically linked program. */
bool linkage_read(const char *path, struct linkage *linkage);

#endif
