/* The libc functions that have a wrapper. common/format/catalog.def holds one row for each. */
#ifndef CPROF_COMMON_FORMAT_CATALOG_H
#define CPROF_COMMON_FORMAT_CATALOG_H

#include <stdbool.h>
#include <stdint.h>

#include "common/format/format.h"

enum catalog_group {
    GROUP_MEMORY,
    GROUP_FILE,
    GROUP_STDIO,
    GROUP_NET,
    GROUP_LOCK,
    GROUP_WAIT,
    GROUP_PROCESS,
    GROUP_COUNT,
    GROUP_NONE = GROUP_COUNT, /* wrapped for bookkeeping alone: never counted or listed */
};

/* What an argument is: how the log shows it, and whether it can be the call's subject. */
enum catalog_argument {
    ARG_END,
    ARG_INT,
    ARG_LONG,
    ARG_SIZE,
    ARG_HEX,
    ARG_MODE,
    ARG_OFLAGS,
    ARG_RECEIVE, /* the MSG_ flags of the recv family */
    ARG_POINTER,
    ARG_BUFFER, /* never shown */
    ARG_STRING,
    ARG_DESCRIPTOR, /* one that is not the subject */
    ARG_AT,         /* the folder that the next argument, a path, is relative to */
    ARG_PEER,       /* a socket address, and then its size */
    ARG_MESSAGE,    /* a struct msghdr to send, which may hold such an address */
    ARG_FD,
    ARG_PATH,
    ARG_PROGRAM, /* a path, or without a slash a name to search for */
    ARG_STREAM,
    ARG_STDIN, /* this and the next are implied, not passed */
    ARG_STDOUT,
    ARG_FOLDER,   /* a DIR */
    ARG_POLLED,   /* an array of struct pollfd, and then its length */
    ARG_SELECTED, /* a number of descriptors, and then three sets of them */
    ARG_EPOLL,    /* stands, like those two, for the one peer that is waited for */
    ARG_REQUEST,  /* a struct aiocb */
    ARG_MUTEX,
    ARG_RWLOCK,
    ARG_SYNC, /* a condition variable, semaphore or barrier */
    ARG_KINDS,
};

/* What a subject of this kind is: OP_ON_FILE, OP_ON_LOCK, or 0 if it can be none. */
static inline unsigned catalog_subject_kind(enum catalog_argument kind)
{
    static const uint8_t subjects[ARG_KINDS] = {
        [ARG_FD] = OP_ON_FILE,     [ARG_PATH] = OP_ON_FILE,    [ARG_PROGRAM] = OP_ON_FILE,
        [ARG_STREAM] = OP_ON_FILE, [ARG_STDIN] = OP_ON_FILE,   [ARG_STDOUT] = OP_ON_FILE,
        [ARG_FOLDER] = OP_ON_FILE, [ARG_MUTEX] = OP_ON_LOCK,   [ARG_RWLOCK] = OP_ON_LOCK,
        [ARG_SYNC] = OP_ON_LOCK,   [ARG_POLLED] = OP_ON_FILE,  [ARG_SELECTED] = OP_ON_FILE,
        [ARG_EPOLL] = OP_ON_FILE,  [ARG_REQUEST] = OP_ON_FILE,
    };
    return subjects[kind];
}

/* How a function tells of failure, and where its bytes come from. */
enum catalog_result {
    RETURNS_NOTHING,
    RETURNS_VALUE,     /* an int, and cannot fail */
    RETURNS_INT,       /* -1 and errno */
    RETURNS_LONG,      /* likewise */
    RETURNS_BYTES,     /* likewise, else bytes moved */
    RETURNS_CODE,      /* 0 or an errno */
    RETURNS_THRD,      /* a C11 thrd_ code */
    RETURNS_POINTER,   /* NULL and errno */
    RETURNS_BLOCK,     /* likewise; bytes are the product of the ARG_SIZE arguments */
    RETURNS_ALIGNED,   /* 0 or an errno; bytes as for a block */
    RETURNS_MAPPING,   /* MAP_FAILED and errno; bytes as for a block */
    RETURNS_ENTRY,     /* NULL at the end, or with errno changed on failure */
    RETURNS_MESSAGES,  /* -1 and errno, else a number of struct mmsghdr */
    RETURNS_EVENTS,    /* -1 and errno, else a number of struct io_event */
    RETURNS_ADDRINFO,  /* 0 or an EAI_ code */
    RETURNS_HOST,      /* NULL and h_errno */
    RETURNS_HOST_CODE, /* a result and h_errno through the last two arguments */
    RETURNS_ITEMS,     /* fread and fwrite */
    RETURNS_LINE,      /* fgets: a string, or NULL at the end or on failure */
    RETURNS_LENGTH,    /* getline: bytes, or -1 at the end or on failure */
    RETURNS_CHARACTER, /* one byte, or EOF at the end or on failure */
    RETURNS_PRINTED,   /* bytes as an int, or negative */
    RETURNS_STREAMED,  /* negative at the end or on failure; only its wrapper can tell bytes */
    RETURNS_WIDE_LINE, /* fgetws: NULL at the end or on failure */
    RETURNS_PUT,       /* negative, else bytes are the first argument's length */
};

/* What cprof must learn from a call, even one that is skipped or made while paused. */
enum catalog_effect {
#define EFFECT(name, traits) DOES_##name,
#include "common/format/effects.def"
};

/* Which part of the library learns it, and what else follows. */
enum effect_trait {
    ON_HOLDS = 1 << 0, /* it lets a lock go, which matters only while locks are tracked */
    ON_FILES = 1 << 1,
    ON_PROCESS = 1 << 2,
    ON_HOST = 1 << 3,
    ON_FATE = 1 << 4,
    CHANGES_DESCRIPTORS = 1 << 5,
    STARTS_PROGRAM = 1 << 6,
    MAY_CONTEND = 1 << 7, /* it may turn out to be a wait for a lock */
    ALWAYS_LEARNT = ON_FILES | ON_PROCESS | ON_HOST | ON_FATE,
};

enum { CATALOG_ARGUMENTS = 6, LAST = CATALOG_ARGUMENTS };

/* A symbol's id. A function's id, and its op, is that of its base name. */
enum catalog_id {
#define CALL(group, name, ...) CATALOG_##name,
#define ALIAS(name, ...) CATALOG_##name,
#include "common/format/catalog.def"
    CATALOG_COUNT
};

/* Holds no pointer, so that loading the library relocates nothing here. */
struct catalog_row {
    char name[28];
    uint8_t group;  /* enum catalog_group */
    uint16_t base;  /* its own id, unless it is an alias, which has only a name and `extra` */
    uint16_t flags; /* enum op_flag, but for those that the subject implies */
    uint8_t result, effect;
    uint8_t arguments[CATALOG_ARGUMENTS];
    uint8_t extra;
};

/* The initialisers for a CALL row and an ALIAS row. */
#define CATALOG_ROW(group, name, arguments, result, effect, flags)                                 \
    {                                                                                              \
#name, GROUP_##group, CATALOG_##name, flags, RETURNS_##result, DOES_##effect,              \
            CATALOG_KINDS arguments, LAST                                                          \
    }
#define CATALOG_ALIAS(name, base, extra)                                                           \
    {                                                                                              \
#name, GROUP_NONE, CATALOG_##base, 0, 0, 0, {0 }, extra                                    \
    }
#define CATALOG_KINDS(...) CATALOG_PADDED(__VA_ARGS__, END, END, END, END, END, END)
#define CATALOG_PADDED(a, b, c, d, e, f, ...)                                                      \
    {                                                                                              \
        ARG_##a, ARG_##b, ARG_##c, ARG_##d, ARG_##e, ARG_##f                                       \
    }

extern const struct catalog_row catalog_rows[CATALOG_COUNT];

/* Whether the row's effect has one of these enum effect_trait. Folds away for a constant row. */
static inline bool catalog_acts(const struct catalog_row *row, unsigned wanted)
{
    static const uint8_t traits[] = {
#define EFFECT(name, traits) traits,
#include "common/format/effects.def"
    };
    return traits[row->effect] & wanted;
}

/* Which argument is the call's subject: the first that can be one, or -1. */
static inline int catalog_subject(const struct catalog_row *row)
{
    for (int index = 0; index < CATALOG_ARGUMENTS; index++)
        if (catalog_subject_kind(row->arguments[index]))
            return index;
    return -1;
}

/* Which argument is the first of this kind, or -1. Written out, to fold away for a constant row. */
static inline int catalog_argument(const struct catalog_row *row, enum catalog_argument kind)
{
    const uint8_t *kinds = row->arguments;
    return kinds[0] == kind   ? 0
           : kinds[1] == kind ? 1
           : kinds[2] == kind ? 2
           : kinds[3] == kind ? 3
           : kinds[4] == kind ? 4
           : kinds[5] == kind ? 5
                              : -1;
}

/* Whether the call can name a peer, which is then its subject in place of the socket. */
static inline bool catalog_names_peer(const struct catalog_row *row)
{
    return catalog_argument(row, ARG_PEER) >= 0 || catalog_argument(row, ARG_MESSAGE) >= 0;
}

/* The base row of a symbol or alias that has a wrapper, or NULL. */
const struct catalog_row *catalog_find(const char *symbol);

/* "@memory", or NULL for GROUP_NONE. */
const char *catalog_group_name(enum catalog_group group);

#endif
