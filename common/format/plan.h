/* A plan: how to reach the functions of one module that --inside chose. The command writes it, and
 * the library checks it against the module's bytes and applies it. See docs/inside.md.
 *
 * Plans are files in a private folder, each named after its module's key. A process that finds none
 * writes a request to the folder's FIFO, and waits for the file. They are never part of the
 * profile, which any process of the run may edit. */
#ifndef CPROF_COMMON_FORMAT_PLAN_H
#define CPROF_COMMON_FORMAT_PLAN_H

#include <limits.h>
#include <stdint.h>
#include <sys/stat.h>

#include "common/base/nanoseconds.h"
#include "common/base/text.h"

#define PLAN_FOLDER_VARIABLE "CPROF_PLANS"
#define PLAN_REQUESTS "requests"

enum {
    PLAN_VERSION = 1,
    PLAN_MOVED_BYTES = 32, /* the most that is moved from the start of a function */
    PLAN_CODE_BYTES = 48,
    PLAN_LINKS = 6,
    PLAN_STEP_PUSHED = 0x80,
    PLAN_KEY_BYTES = 96,
};

/* It fits one write to a FIFO, so requests never mingle. */
struct plan_request {
    char key[PLAN_KEY_BYTES];
    char name[NAME_MAX + 1]; /* what lib: patterns see */
    uint32_t is_program;
    char path[PIPE_BUF - PLAN_KEY_BYTES - NAME_MAX - 1 - sizeof(uint32_t)];
};
_Static_assert(sizeof(struct plan_request) == PIPE_BUF, "a request is written at once");

/* The file begins with this. Its functions follow in the order of their addresses, then its notes,
 * then the strings that both name by offset. Addresses are those of the module's file. */
struct plan_header {
    uint32_t version;
    uint32_t functions, notes, string_bytes;
};

enum plan_link_kind { LINK_NONE, LINK_MODULE, LINK_OWN_CODE };

/* A place in the new code that depends on where that lies. */
struct plan_link {
    int64_t target; /* an address in the module, or an offset in the new code */
    uint8_t kind;   /* enum plan_link_kind */
    uint8_t at;
};

struct plan_function {
    uint64_t address;
    /* For a part that the compiler split off: the rest of the function, which has counted the
     * calls that come from there. Both are 0 for any other. */
    uint64_t head_address, head_bytes;
    uint32_t name;
    uint8_t replaces_several; /* the jump covers the start of a second instruction */
    uint8_t checked_bytes;    /* of `original` */
    uint8_t moved_at;         /* in `code`: the moved instructions, after the jump to the thunk */
    uint8_t original[PLAN_MOVED_BYTES];
    uint8_t code[PLAN_CODE_BYTES];
    /* For each byte of `code`, the offset in the function of the instruction that it stands for;
     * with PLAN_STEP_PUSHED where the stack holds one more word than it would there. The first is
     * where the jump to the new code goes, which is after any landing pad. */
    uint8_t steps[PLAN_CODE_BYTES];
    struct plan_link links[PLAN_LINKS];
};

enum plan_note_kind {
    NOTE_MATCHED,        /* the subject is a pattern */
    NOTE_NEARLY_MATCHED, /* likewise, and the detail has the nearest names */
    NOTE_UNMATCHED,      /* its detail yields to any other program's */
    NOTE_UNTRACED,
};

struct plan_note {
    uint32_t kind; /* enum plan_note_kind */
    uint32_t subject, detail;
};

/* What tells one module's file from every other, and from itself before a change. */
static inline void plan_key(struct text *key, const struct stat *status)
{
    text_format(key, "%lx-%lx-%lx-%lx", (unsigned long)status->st_dev,
                (unsigned long)status->st_ino, (unsigned long)status->st_size,
                (unsigned long)nanoseconds_of(status->st_mtim));
}

#endif
