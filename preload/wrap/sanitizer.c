/* Lets programs start that load AddressSanitizer as a library. That runtime ends the process unless
 * it is first in the loader's list, in case an earlier library takes over malloc. Our wrappers
 * forward every call to it, so while it starts it is shown the list without us. An option could
 * turn its check off, but the program may have defaults and an environment of its own. */
#include <dlfcn.h>
#include <link.h>
#include <string.h>

#include "common/base/text.h"
#include "preload/sys/compiler.h"
#include "preload/sys/elf.h"
#include "preload/sys/glibc.h"

typedef int visitor(struct dl_phdr_info *module, size_t size, void *context);
typedef int iterator(visitor *visit, void *context);

struct visit {
    visitor *function;
    void *context;
};

/* The sanitizer starts before this library's constructors. */
static bool constructed;

__attribute__((constructor(101))) static void note_construction(void)
{
    constructed = true;
}

static bool is_in_sanitizer(void *code)
{
    struct dl_find_object found;
    if (_dl_find_object(code, &found))
        return false;
    const char *name = text_basename(found.dlfo_link_map->l_name);
    return !strncmp(name, "libasan", 7) || !strncmp(name, "libclang_rt.asan", 16);
}

static int visit_others(struct dl_phdr_info *module, size_t size, void *context)
{
    const struct visit *visit = context;
    return module->dlpi_name == elf_self()->l_name ? 0
                                                   : visit->function(module, size, visit->context);
}

EXPORT int wrap_dl_iterate_phdr(visitor *function, void *context) __asm__("dl_iterate_phdr");
int wrap_dl_iterate_phdr(visitor *function, void *context)
{
    static iterator *known;
    iterator *next = __atomic_load_n(&known, __ATOMIC_RELAXED);
    if (!next) {
        next = (iterator *)elf_find_next("dl_iterate_phdr", NULL);
        __atomic_store_n(&known, next, __ATOMIC_RELAXED);
    }
    if (!constructed && glibc_is_present() && is_in_sanitizer((void *)function))
        return next(visit_others, &(struct visit){function, context});
    return next(function, context);
}
