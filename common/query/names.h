/* What a report talks about. Each object is made once and outlives the profile that it came from,
 * so equal things are equal pointers, across profiles too. Strings are users' bytes, without NUL:
 * escape them for their destination. */
#ifndef CPROF_COMMON_QUERY_NAMES_H
#define CPROF_COMMON_QUERY_NAMES_H

#include <string.h>

#include "common/base/demangle.h"
#include "common/base/pool.h"
#include "common/base/text.h"
#include "common/format/format.h"

/* A function or an annotation. */
struct function {
    const char *symbol;
    uint64_t op_class;   /* enum op_class; OP_FUNCTION for the catalog too */
    const char *name;    /* demangled */
    const char *kind;    /* a group, a library's file name or a domain; may be NULL */
    const char *library; /* the file name of the first library seen to define it, or NULL */
    uint32_t flags;      /* enum op_flag */
    bool selected;       /* by the request's patterns */
    bool is_partial;     /* a budget stopped its counting, so its figures are too low */
};

static inline bool function_is_in(const struct function *function, const char *group)
{
    /* It is asked of every record, and most groups differ in the letter after the @. */
    const char *kind = function->kind;
    return kind && kind[0] == group[0] && kind[1] == group[1] && !strcmp(kind, group);
}

static inline bool function_is_annotation(const struct function *function)
{
    return function->op_class != OP_FUNCTION;
}

/* "function", "scope", "task", "sample", "frame" or "mark". */
const char *function_class_name(const struct function *function);

/* A place in the call tree. */
struct path {
    const struct path *parent; /* NULL at the top */
    const struct function *function;
    uint64_t depth; /* 0 at the top */
};

static inline const struct function *path_caller(const struct path *path)
{
    return path->parent ? path->parent->function : NULL;
}

/* The parent, if it lends its call site to the calls that it makes, as `operator new` does. */
static inline const struct path *path_lender(const struct path *path)
{
    return path->parent && path->parent->function->flags & OP_LENDS_SITE ? path->parent : NULL;
}

struct module {
    const char *path;
    uint64_t build_id_size;
    uint8_t build_id[32];
    uint64_t file_bytes, mtime_ns; /* without a build id */
    const char *name;              /* without folders */
    void *symbols;                 /* for the resolver */
};

/* Whether a file lies where the system keeps the programs and libraries of its packages. */
bool module_path_is_system(const char *path);

struct stat;

/* Whether a file has the size and time of a module that has no build id. */
bool module_has_status(const struct module *module, const struct stat *status);

/* A function, and the line of it that is running. Made by names_frame(). */
struct source_frame {
    const struct source_frame *outer; /* the function that it was inlined into, or NULL */
    const char *name;                 /* qualified and demangled, without parameters */
    const char *file;                 /* NULL if unknown, and `line` is then 0 */
    uint64_t line;
};

struct names;

/* An address in code or data. Call names_resolve() before reading `name` or `source`. */
struct place {
    struct module *module;   /* NULL for generated code or the heap */
    uint64_t address;        /* as in the ELF file; a return address, unless is_data */
    const char *annotation;  /* the file:line that an annotation gave, or NULL */
    const char *interpreted; /* the function, if this is a line of Python; that is `annotation` */
    uint32_t is_data;
    uint32_t is_entry;  /* it stands for the whole function that starts one byte before it */
    const char *name;   /* the function or variable, else module+0xOFFSET */
    const char *source; /* file:line, or NULL */
    const char *callee; /* the symbol, if the call here goes to another module; or NULL */
    /* The innermost function here, and through `outer` those that it was inlined into. A resolved
     * place has at least one, unless memory has run out. */
    const struct source_frame *frames;
    /* Set for a place that stands for one of several; see common/query/user_frame.h. */
    void (*choose)(struct names *names, struct place *place);
    bool resolved, has_symbol;
    bool is_library; /* an interpreted line that a site looks through */
    profile_ref ref; /* its site in the last profile that had it */
};

struct stack {
    uint64_t depth;
    struct place *places[]; /* innermost first */
};

struct lock {
    struct place *place;     /* NULL: the locks that were too light to name */
    struct place *first_use; /* for a lock outside any module, else NULL */
    const char *title;       /* stands for both: "GIL", or the file of a file lock */
    const char *name;        /* set by names_lock() */
};

/* The `file` of calls whose own files were too light to name. */
#define FOLDED_FILES "(other files)"

/* A process, as far as that helps to name the code that it generated. */
struct code_owner {
    const char *program; /* may be NULL */
    int32_t pid;         /* in its own namespace */
    uint32_t pid_namespace, uid;
    bool is_alive;
    uint64_t boot;
    uint64_t start_ns, end_ns; /* since 1970; the end is UINT64_MAX if unknown */
};

#define MISSING_GENERATED "generated code"

/* Why some places have no name or no line. */
struct missing_names {
    const char *subject; /* a module's name, or MISSING_GENERATED */
    const char *remedy;
    uint64_t places;
    uint64_t shown_ns; /* of the screen's heaviest line that lacks a name for this reason */
};

struct names {
    struct pool *pool;
    /* Optional. Sets the place's name and source, through names_text(), where it knows them. */
    void (*resolver)(struct names *names, struct place *place);
    /* Optional. Tells the resolver of each process before any of its places. */
    void (*on_process)(struct names *names, const struct code_owner *process);
    void *resolver_context;
    struct map missing; /* struct missing_names */
    struct map texts, functions, paths, modules, places, sites, frames, stacks, locks;
};

/* The one copy of a string. "?" when memory has run out. */
const char *names_text(struct names *names, const char *bytes, size_t size);
const char *names_string(struct names *names, const char *string);
const char *names_format(struct names *names, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Likewise for a C++ or Rust symbol's readable form, or for the symbol itself. */
const char *names_demangled(struct names *names, const char *symbol, enum demangle_form form);

/* The short name of the function with this symbol, or with a piece or a copy that has it. */
const char *names_of_function(struct names *names, const char *symbol);

/* The one copy of a frame whose members are such copies. NULL when memory has run out. */
const struct source_frame *names_frame(struct names *names, const struct source_frame *frame);

/* The frame of a function that is not inlined, at a "file:line" that may be NULL. */
const struct source_frame *names_frame_at(struct names *names, const char *name,
                                          const char *source);

/* "file:line", or NULL. */
const char *names_frame_source(struct names *names, const struct source_frame *frame);

/* For a resolver: names a place after the symbol that starts `offset` bytes before it. */
void names_set_symbol(struct names *names, struct place *place, const char *symbol,
                      uint64_t offset);

/* For a resolver: counts a place that it could not name in full. Copies the strings. */
void names_note_missing(struct names *names, const char *subject, const char *remedy);

/* For a screen: it shows this much time in nameless code of a module, or of none. */
void names_weigh_missing(struct names *names, const struct module *module, uint64_t ns);

/* Returns `place`, named. The first call for a module may read its debug information. */
const struct place *names_resolve(struct names *names, struct place *place);

/* "accounts", "table+0x40" or "0x55d0c8a0 (first used in queue_create)". */
const char *names_lock(struct names *names, struct lock *lock);

#endif
