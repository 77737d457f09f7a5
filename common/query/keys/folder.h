/* The key of the dimension `folder`. */
#ifndef CPROF_COMMON_QUERY_KEYS_FOLDER_H
#define CPROF_COMMON_QUERY_KEYS_FOLDER_H

#include "common/query/call.h"

/* NULL for a socket or a pipe, which are in no folder. */
static inline const char *key_folder(struct names *names, const struct call *call)
{
    const char *file = call->file;
    if (!file || file[0] != '/')
        return file && !strcmp(file, FOLDED_FILES) ? file : NULL;
    return names_text(names, file, (size_t)(strrchr(file, '/') - file) ?: 1);
}

#endif
