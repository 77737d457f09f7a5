/* A running process that is to take the library in: its memory, modules and symbols. */
#ifndef CPROF_CLI_CMD_ATTACH_HOST_H
#define CPROF_CLI_CMD_ATTACH_HOST_H

#include <elfutils/libdwfl.h>
#include <limits.h>

#include "cli/model/tasks.h"

struct region {
    uint64_t start, end, offset;
    dev_t device;
    ino_t inode;
    char access[5]; /* "r-xp" */
    char *path;     /* "" for anonymous memory */
};

struct region_list {
    struct region *regions;
    size_t count;
};

struct host {
    pid_t pid;
    pid_t tid; /* a living thread, by which /proc is asked: the first may have ended */
    struct task_status status;
    int memory; /* a descriptor */
    struct region_list map;
    Dwfl *modules;
    Dwfl_Module *program, *libc, *loader, *library; /* any may be NULL */
    Dwfl_Module *allocator;                         /* the first that defines malloc */
    char problem[PATH_MAX];                         /* the cause of a failure, and its remedy */
};

/* Notes a problem, and returns false. */
bool host_fail(struct host *host, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Each returns false with a problem noted. Close the host even then. */
bool host_open(struct host *host, pid_t pid);
bool host_read_modules(struct host *host);
void host_close(struct host *host);

bool host_read(const struct host *host, uint64_t address, void *bytes, size_t size);

/* Works on read-only pages too. */
bool host_write(const struct host *host, uint64_t address, const void *bytes, size_t size);

/* Calls `visit` for each symbol that a module defines, until it returns true. A thread-local
 * variable's address is its offset. */
typedef bool host_visitor(const char *name, uint64_t address, uint64_t size, void *context);
void host_visit_symbols(Dwfl_Module *module, host_visitor *visit, void *context);

/* 0 if the module, which may be NULL, does not define it. */
uint64_t host_symbol(Dwfl_Module *module, const char *name);

/* Empty if the caller may not see them. */
struct region_list host_regions(pid_t tid);
void host_free_regions(struct region_list *list);
const struct region *host_region_at(const struct region_list *list, uint64_t address);

#endif
