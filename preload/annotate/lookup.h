/* From the program's strings and handles to names. One that is null, unreadable or not ours gives
 * NULL, and is noted as a misuse of `caller`. */
#ifndef CPROF_PRELOAD_ANNOTATE_LOOKUP_H
#define CPROF_PRELOAD_ANNOTATE_LOOKUP_H

#include "include/cprof.h"
#include "preload/annotate/lifetime.h"
#include "preload/annotate/misuse.h"
#include "preload/thread/readable.h"

const struct name *lookup_text_slowly(enum name_role role, const struct name *kind,
                                      const char *text, const char *caller);

/* For text that ends at a NUL or after `most_bytes`. */
const struct name *lookup_bounded(enum name_role role, const struct name *kind, const char *text,
                                  size_t most_bytes, const char *caller);

/* Says that a name was cut, and so may share its row with another. */
void lookup_note_cut(void) __attribute__((cold));

INLINE struct name_hint *lookup_hint(struct annotator *self, const char *text)
{
    return &self->hints[(uintptr_t)text * 0x9e3779b97f4a7c15U >> (64 - NAME_HINT_BITS)];
}

/* Whether `text`, which has room for a string of this length, is this name. */
INLINE bool lookup_is_same(const struct name *name, const char *text)
{
    size_t size = name->size + 1U;
    if (size >= 8) {
        for (size_t at = 0; at + 8 < size; at += 8)
            if (__builtin_memcmp(name->text + at, text + at, 8) != 0)
                return false;
        return !__builtin_memcmp(name->text + size - 8, text + size - 8, 8);
    }
    if (size >= 4)
        return !__builtin_memcmp(name->text, text, 4) &&
               !__builtin_memcmp(name->text + size - 4, text + size - 4, 4);
    return name->text[0] == text[0] && name->text[size / 2] == text[size / 2] && !text[size - 1];
}

/* A kind, a string, or with `kind` an op. Quick for the same text at the same address. */
INLINE const struct name *lookup_text(enum name_role role, const struct name *kind,
                                      const char *text, const char *caller)
{
    struct annotator *self = annotator_own;
    const struct name_hint *hint = LIKELY(self) ? lookup_hint(self, text) : NULL;
    const struct name *name = LIKELY(hint) ? hint->name : NULL;
    if (LIKELY(name && text && hint->text == text && name->role == role && name->kind == kind &&
               hint->readable_epoch == __atomic_load_n(&readable_epoch, __ATOMIC_RELAXED) &&
               lookup_is_same(name, text)))
        return name;
    return lookup_text_slowly(role, kind, text, caller);
}

/* The scope, sample or frame that an annotation of cprof.h names. */
const struct name *lookup_site_slowly(struct cprof_site_ *site, enum name_role role,
                                      const char *text);

/* NULL unless the site's name is a constant that has been looked up. */
INLINE const struct name *lookup_cached(const struct cprof_site_ *site)
{
    /* Pairs with the release in lookup_site_slowly(). */
    return __atomic_load_n(&site->cache, __ATOMIC_ACQUIRE);
}

INLINE const struct name *lookup_site(struct cprof_site_ *site, enum name_role role,
                                      const char *text)
{
    const struct name *name = lookup_cached(site);
    return LIKELY(name) ? name : lookup_site_slowly(site, role, text);
}

INLINE struct name *lookup_handle(enum name_role role, const void *handle, const char *caller)
{
    struct name *name = name_of_handle(handle, role);
    if (UNLIKELY(!name))
        misuse_note(caller, NULL,
                    role == NAME_KIND ? "the domain is null or was never created"
                                      : "the name is null or was never created");
    return name;
}

/* The kinds that cprof names itself. */
enum builtin_kind { KIND_SCOPE, KIND_SAMPLE, KIND_FRAME, KIND_NVTX, KIND_ROCTX, BUILTIN_KINDS };

extern HIDDEN const struct name *lookup_builtins[BUILTIN_KINDS];

const struct name *lookup_builtin_slowly(enum builtin_kind kind);

/* NULL when memory is out. */
INLINE const struct name *lookup_builtin(enum builtin_kind kind)
{
    /* Pairs with the release in lookup_builtin_slowly(). */
    const struct name *name = __atomic_load_n(&lookup_builtins[kind], __ATOMIC_ACQUIRE);
    return LIKELY(name) ? name : lookup_builtin_slowly(kind);
}

#endif
