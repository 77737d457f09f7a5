#include "preload/python/native.h"

#include <dlfcn.h>
#include <string.h>

#include "common/base/text.h"
#include "preload/arch/arch.h"
#include "preload/profile/site.h"
#include "preload/python/known.h"
#include "preload/sys/side_stack.h"
#include "preload/unwind/memory.h"

static const char system_names[][12] = {"libc.so", "libm.so", "ld-linux", "linux-vdso"};

struct question {
    uintptr_t code;
    enum python_native answer;
};

static void classify(void *context)
{
    struct question *question = context;
    struct dl_find_object found;
    question->answer = NATIVE_EXTENSION;
    if (_dl_find_object((void *)question->code, &found))
        return;
    const char *path = found.dlfo_link_map->l_name;
    if (strstr(path, "/lib-dynload/"))
        question->answer = NATIVE_INTERPRETER;
    for (size_t i = 0; i < sizeof system_names / sizeof *system_names; i++)
        if (!strncmp(text_basename(path), system_names[i], strlen(system_names[i])))
            question->answer = NATIVE_SYSTEM;
}

static uint64_t ask(uintptr_t code)
{
    struct question question = {.code = code};
    arch_call_saving_vectors(classify, &question);
    return question.answer;
}

enum python_native python_native_outside(struct python_interpreter *python, uintptr_t code)
{
    uint64_t unloads = __atomic_load_n(&site_unloads, __ATOMIC_RELAXED);
    uint64_t hash = known_mix(known_mix(unloads, code / UNWIND_PAGE), 0);
    return (enum python_native)(known_recall(python, hash)
                                    ?: known_remember(python, hash, ON_SIDE_STACK(ask, code)));
}
