#include "preload/annotate/lookup.h"

#include <string.h>

#include "preload/profile/gap.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/readable.h"

const struct name *lookup_builtins[BUILTIN_KINDS];

const struct name *lookup_builtin_slowly(enum builtin_kind kind)
{
    static const char texts[BUILTIN_KINDS][8] = {"scope", "sample", "frame", "nvtx", "roctx"};
    const struct name *name = name_kind(texts[kind]);
    /* Pairs with the acquire in lookup_builtin(). Threads that race store the same name. */
    __atomic_store_n(&lookup_builtins[kind], name, __ATOMIC_RELEASE);
    return name;
}

void lookup_note_cut(void)
{
    if (runtime_ready())
        gap_note(GAP_FOLDED_DETAIL, "long annotation names",
                 "they were cut, so those that begin alike share a row");
}

/* The key's size is the most that may be read, or 0 for text that ends in a NUL. */
static const struct name *intern_text(struct name_key key, const char *caller)
{
    bool bounded = key.size && key.size <= NAME_MAX_BYTES;
    long size = readable_string(key.text, bounded ? key.size : NAME_MAX_BYTES + 1);
    if (size < 0) {
        misuse_note(caller, NULL, key.text ? "the name cannot be read" : "the name is null");
        return NULL;
    }
    if (size > NAME_MAX_BYTES)
        lookup_note_cut();
    key.size = size > NAME_MAX_BYTES ? NAME_MAX_BYTES : (size_t)size;
    return key.kind || key.role < NAME_SCOPE ? name_intern(key) : NULL;
}

const struct name *lookup_bounded(enum name_role role, const struct name *kind, const char *text,
                                  size_t most_bytes, const char *caller)
{
    return intern_text((struct name_key){role, kind, text, most_bytes, false}, caller);
}

const struct name *lookup_text_slowly(enum name_role role, const struct name *kind,
                                      const char *text, const char *caller)
{
    struct annotator *self = annotator_self();
    uint32_t epoch = __atomic_load_n(&readable_epoch, __ATOMIC_RELAXED);
    const struct name *name = intern_text((struct name_key){role, kind, text, 0, false}, caller);
    /* A name that was cut or folded is not the text, and may be longer. */
    if (self && name && !strcmp(name->text, text))
        *lookup_hint(self, text) = (struct name_hint){text, name, epoch};
    return name;
}

const struct name *lookup_site_slowly(struct cprof_site_ *site, enum name_role role,
                                      const char *text)
{
    const char *caller = role == NAME_SCOPE ? "CPROF_SCOPE" : "cprof_sample_begin";
    const struct name *kind = lookup_builtin(role == NAME_SCOPE    ? KIND_SCOPE
                                             : role == NAME_SAMPLE ? KIND_SAMPLE
                                                                   : KIND_FRAME);
    if (!site->constant_name)
        return lookup_text(role, kind, text, caller);
    const struct name *name = intern_text((struct name_key){role, kind, text, 0, true}, caller);
    /* Pairs with the acquire in lookup_cached(). Threads that race store the same name. */
    __atomic_store_n(&site->cache, name, __ATOMIC_RELEASE);
    return name;
}
