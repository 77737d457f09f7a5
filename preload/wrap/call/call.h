/* One call through a catalog wrapper. Arguments and results travel as machine words: no function
 * in the catalog takes or returns anything but integers and pointers. */
#ifndef CPROF_PRELOAD_WRAP_CALL_CALL_H
#define CPROF_PRELOAD_WRAP_CALL_CALL_H

#include "common/format/catalog.h"
#include "preload/arch/arch.h"
#include "preload/record/probe.h"
#include "preload/record/probe_call.h"
#include "preload/wrap/names/name.h"

#define WORDS long a, long b, long c, long d, long e, long f
typedef long wrap_function(WORDS);

/* Why a call that is no lock's own may be a wait for one; see preload/wrap/waits/contention.h. */
enum suspicion {
    SUSPECT_NOTHING,
    SUSPECT_GIL,
    SUSPECT_FILE_LOCK,
    SUSPECT_LOCK,   /* a futex that surely is one */
    SUSPECT_MUTEX,  /* or else a condition */
    SUSPECT_WRITER, /* of an rwlock */
    SUSPECT_READER, /* unless a parked thread has taken the rwlock's address */
    SUSPECT_PARKED, /* or else a reader */
};

struct wrap_call {
    struct probe_call probe;
    struct probe_result result;
    struct probe_token token;
    enum probe_verdict verdict;
    bool ready, selected;
    bool subject_is_late; /* it is read once the call has shown that it can be */
    bool on_fifo;
    uint8_t suspicion;                 /* enum suspicion */
    uint32_t attachment;               /* the number of that in which it began */
    int subject_index;                 /* among the arguments, or -1 */
    const struct catalog_row *row;     /* the base name's */
    void *next;                        /* the real function, or NULL */
    long arguments[CATALOG_ARGUMENTS]; /* as the base name takes them */
    long value;
    file_name file; /* the subject, once that has been looked up */
    union {         /* what an effect carries from before the call to after it */
        struct {
            int descriptor;
            uint64_t replacement; /* see preload/wrap/names/descriptor_races.h */
        };
        int error;
        int lock_state;
        long sleeps;
        uint64_t begun_ticks;
        struct {
            uint64_t confinement;
            bool has_filter, gave_up_extras, stopped_sampler;
        };
        struct {
            struct profile_hold hold;
            struct lane *holder;
        };
        struct {
            struct profile_launch *launch;
            const char *obstacle; /* why the new program will not load the library, or NULL */
            int child_pid;
        };
    };
};

/* Where the program called the current wrapper. */
#define WRAP_SITE() arch_code_address(__builtin_return_address(0))

#endif
