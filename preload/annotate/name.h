/* The interned strings of annotations. They are never freed and they survive a fork. Lock-free and
 * async-signal-safe.
 *
 * Their number and size are bounded. Past the bound, new ones share an entry that says so. */
#ifndef CPROF_PRELOAD_ANNOTATE_NAME_H
#define CPROF_PRELOAD_ANNOTATE_NAME_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

enum name_role {
    NAME_KIND,   /* a domain, or any other kind of event */
    NAME_STRING, /* what cprof_name_create() returns */
    NAME_ALIAS,  /* another library's handle, which stands for `link` */
    /* From here on, a name is an op of its kind. */
    NAME_SCOPE,
    NAME_TASK,
    NAME_SAMPLE,
    NAME_FRAME,
    NAME_MARK,
    NAME_DOMAIN_MARK,
};

enum {
    NAME_MAX_BYTES = 4096, /* longer strings are cut */
    NAME_KINDS = 4096,     /* kinds have the ids from 1 to below this */
    NAME_IDS = 1 << 17,    /* and strings have the rest */
};

struct name {
    struct name *children[4];
    const struct name *kind;
    const struct name *link; /* for a string, the first op that was made of it */
    uint32_t id;             /* for an op, its id as such */
    uint16_t size;
    uint8_t role;
    char text[];
};

struct name_key {
    enum name_role role;
    const struct name *kind; /* of an op */
    const char *text;
    size_t size;
    bool constant; /* part of the program's code: gets its own entry even after a flood of others */
};

/* By id. The address of an element is the handle that programs get. */
extern HIDDEN struct name **name_directory;

/* NULL when memory is out. */
struct name *name_intern(struct name_key key);

/* NULL if there is none yet. */
struct name *name_find(struct name_key key);

/* A kind that cprof itself names. */
const struct name *name_kind(const char *text);

/* The op that a kind and a string make. */
const struct name *name_op(enum name_role role, const struct name *kind, struct name *string);

static inline void *name_handle(const struct name *name)
{
    return name ? &name_directory[name->id] : NULL;
}

/* The kind or string behind a handle, or NULL. Any value is safe to pass. */
INLINE struct name *name_of_handle(const void *handle, enum name_role role)
{
    struct name **directory = __atomic_load_n(&name_directory, __ATOMIC_RELAXED);
    uintptr_t id = ((uintptr_t)handle - (uintptr_t)directory) / sizeof *directory;
    bool valid = role == NAME_KIND ? id < NAME_KINDS : id - NAME_KINDS < NAME_IDS - NAME_KINDS;
    /* Pairs with the release in name_make(). */
    return LIKELY(directory && valid) ? __atomic_load_n(&directory[id], __ATOMIC_ACQUIRE) : NULL;
}

/* The kind with this id, or NULL. */
const struct name *name_kind_at(uint32_t id);

/* As name_op(), without a search for a string that is used in one way. */
INLINE const struct name *name_op_quickly(enum name_role role, const struct name *kind,
                                          struct name *string)
{
    /* Pairs with the release in name_op(). */
    const struct name *op = __atomic_load_n(&string->link, __ATOMIC_ACQUIRE);
    return LIKELY(op && op->kind == kind && op->role == role) ? op : name_op(role, kind, string);
}

#endif
