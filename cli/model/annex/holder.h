/* Makes the annexes of a profile (common/format/annex.h), and copies them into it. Whatever an
 * annex holds is its user's to forge, so none of it is trusted. */
#ifndef CPROF_CLI_MODEL_ANNEX_HOLDER_H
#define CPROF_CLI_MODEL_ANNEX_HOLDER_H

#include <sys/types.h>

#include "common/format/annex.h"
#include "common/store/store.h"

struct annex {
    uid_t uid;
    int fd;
    struct store store;
    bool is_behind;
    profile_ref entry; /* its profile_annex, in the profile */
    size_t piece_count;
    struct saved_piece {
        profile_ref ref;
        uint64_t offset, size;
    } * pieces;
};

/* Set `profile`, and zero the rest. It must be mapped for each call that adds or saves. */
struct annex_holder {
    struct store *profile;
    size_t count;
    struct annex *annexes[MOST_ANNEXES];
    uint64_t due_ns;
};

/* A user's annex, which is made the first time. NULL with errno set. */
struct annex *annex_of_user(struct annex_holder *holder, uid_t uid);

/* A descriptor to hand over and then close, which counts as a writer. -1 with errno set. */
int annex_open(struct annex_holder *holder, struct annex *annex);

bool annex_any_has_writer(const struct annex_holder *holder);

/* Copies them all. With `is_final`, any writers that are left have nothing more to add. */
void annex_save_all(struct annex_holder *holder, bool is_final);

/* Likewise, if the last copy is a second old, or more for large ones. */
void annex_save_if_due(struct annex_holder *holder);

#endif
