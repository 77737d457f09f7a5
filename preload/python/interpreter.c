#include "preload/python/interpreter.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>

#include "common/base/text.h"
#include "preload/profile/gap.h"
#include "preload/sys/arena.h"
#include "preload/sys/elf.h"
#include "preload/thread/lane.h"
#include "preload/unwind/memory.h"

struct python_interpreter *python_running;

struct module {
    const struct link_map *map;
    struct elf_symbols symbols;
    const char *(*get_version)(void);
};

static const ElfW(Sym) * symbol_in(const struct module *module, const char *name)
{
    return elf_lookup(&module->symbols, name, elf_gnu_hash(name), NULL);
}

static uintptr_t address_in(const struct module *module, const char *name)
{
    const ElfW(Sym) *symbol = symbol_in(module, name);
    return symbol ? module->symbols.bias + symbol->st_value : 0;
}

static bool open_module(struct module *module, const struct link_map *map)
{
    module->map = map;
    elf_symbols_init(&module->symbols, map);
    module->get_version = (const char *(*)(void))address_in(module, "Py_GetVersion");
    return module->get_version;
}

static const struct link_map *first_of(const struct link_map *map)
{
    while (map->l_prev)
        map = map->l_prev;
    return map;
}

/* A program that names a library's variable has the copy of it that everyone uses. */
static uintptr_t variable(const struct module *module, const char *name)
{
    struct module program;
    open_module(&program, first_of(elf_self()));
    return address_in(&program, name) ?: address_in(module, name);
}

static unsigned take_number(const char **at)
{
    unsigned number = 0;
    for (; **at >= '0' && **at <= '9'; ++*at)
        number = number * 10 + (unsigned)(**at - '0');
    *at += **at == '.';
    return number;
}

/* From 3.13 an interpreter states its own offsets, in the order of _Py_DebugOffsets. */
static bool agrees_with_declared(const struct python_layout *layout, const uint64_t *words)
{
    const uint64_t *frame = words + layout->declared_frame, *code = words + layout->declared_code;
    return !memcmp(words, "xdebugpy", 8) &&
           words[layout->declared_state + 4] == layout->current_frame &&
           frame[1] == layout->frame_previous && frame[2] == layout->frame_code &&
           frame[3] == layout->frame_instruction && frame[4] == layout->frame_locals &&
           frame[5] == layout->frame_owner && code[1] == layout->code_file &&
           code[3] == layout->code_name && code[4] == layout->code_lines &&
           code[5] == layout->code_first_line && code[9] == layout->code_instructions;
}

static uintptr_t basic_size(const struct module *module, const char *type_name)
{
    uintptr_t type = variable(module, type_name);
    return type ? *(const uintptr_t *)(type + PYTHON_TYPE_BASIC_SIZE) : 0;
}

static bool has_layout(const struct module *module, const struct python_layout *layout)
{
    uintptr_t runtime = variable(module, "_PyRuntime");
    if (!runtime || !symbol_in(module, "_PyEval_EvalFrameDefault"))
        return false;
    if (layout->declared_state)
        return agrees_with_declared(layout, (const uint64_t *)runtime);
    if (layout->code_instructions)
        return basic_size(module, "PyCode_Type") == layout->code_instructions;
    return basic_size(module, "PyFrame_Type") == layout->frame_locals + sizeof(void *);
}

/* Why the interpreter cannot be read, or NULL. `version` is as "3.14.0rc1 (main, …". */
static const char *obstacle(const struct module *module, const char *version,
                            const struct python_layout **layout)
{
    unsigned major = take_number(&version), minor = take_number(&version);
    take_number(&version);
    if (!(*layout = python_layout_of(major, minor)))
        return "cprof knows CPython 3.9 to 3.14";
    if (*version == 'a' || *version == 'b')
        return "it is an alpha or beta release";
    if (symbol_in(module, "_Py_DecRefShared"))
        return "it is a free-threaded build";
    if (symbol_in(module, "_Py_NegativeRefcount"))
        return "it is a debug build";
    return has_layout(module, *layout) ? NULL : "it is not laid out as that version usually is";
}

static const char *version_of(const struct module *module)
{
    /* This is one of the functions that may be called before the interpreter has started. */
    guard_raise();
    const char *version = module->get_version();
    guard_lower();
    return version;
}

static void note_unread(const struct module *module, const char *cause)
{
    const char *version = version_of(module);
    TEXT_LOCAL(subject, 64);
    TEXT_LOCAL(detail, 160);
    text_format(&subject, "functions of Python %.*s", (int)strcspn(version, " "), version);
    text_format(&detail, "%s, so sites and stacks name the interpreter's own code", cause);
    gap_note(GAP_FOLDED_DETAIL, subject.bytes, detail.bytes);
}

/* NULL, with a gap, if it is not known. */
static const struct python_layout *layout_of(const struct module *module)
{
    const struct python_layout *layout;
    const char *cause = obstacle(module, version_of(module), &layout);
    if (cause)
        note_unread(module, cause);
    return cause ? NULL : layout;
}

void python_start(void)
{
    const struct link_map *program = first_of(elf_self());
    struct module module;
    for (const struct link_map *map = program; map; map = map->l_next)
        if ((map == program || !strncmp(text_basename(map->l_name), "libpython", 9)) &&
            open_module(&module, map))
            layout_of(&module);
}

static void describe(struct python_interpreter *python, const struct module *module)
{
    python->runtime = variable(module, "_PyRuntime");
    if (python->runtime && python->layout.declared_state)
        python->layout.runtime_finalizing = (uint16_t)((const uint64_t *)python->runtime)[4];
    python->code_type = variable(module, "PyCode_Type");
    python->string_type = variable(module, "PyUnicode_Type");
    python->bytes_type = variable(module, "PyBytes_Type");
    const ElfW(Sym) *loop = symbol_in(module, "_PyEval_EvalFrameDefault");
    python->loop_start = module->symbols.bias + loop->st_value;
    python->loop_bytes = loop->st_size;
    struct dl_find_object found = {0};
    _dl_find_object((void *)python->loop_start, &found);
    python->start = (uintptr_t)found.dlfo_map_start;
    python->bytes = (uintptr_t)found.dlfo_map_end - python->start;
    struct text folder = {python->library_folder, .capacity = sizeof python->library_folder};
    text_format(&folder, "/python3.%u/", python->layout.minor);
}

/* The module whose _PyRuntime holds an address. If the program has the copy, that is a library. */
static bool open_owner(struct module *module, uintptr_t address)
{
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found))
        return false;
    bool is_interpreter = open_module(module, found.dlfo_link_map);
    const ElfW(Sym) *runtime = symbol_in(module, "_PyRuntime");
    if (!runtime || address - address_in(module, "_PyRuntime") >= runtime->st_size)
        return false;
    while (!is_interpreter && module->map->l_next)
        is_interpreter = open_module(module, module->map->l_next);
    return is_interpreter;
}

/* The first key that an interpreter makes in its _PyRuntime is the one for its threads' states. The
 * key's place differs between patch releases and processors, so it is learnt here. */
bool python_note_key(const pthread_key_t *key)
{
    struct module module;
    if (!open_owner(&module, (uintptr_t)key))
        return false;
    /* The trails rely on the old key. */
    unwind_memory_changed();
    if (python_running && python_running->runtime == variable(&module, "_PyRuntime"))
        return false;
    const struct python_layout *layout = layout_of(&module);
    struct python_interpreter *python = layout ? arena_claim_dense(sizeof *python) : NULL;
    if (layout && !python)
        note_unread(&module, "memory ran out");
    if (!python)
        return false;
    python->layout = *layout;
    python->state_key = (const void *)((const char *)key - offsetof(struct python_key, key));
    describe(python, &module);
    /* Pairs with the acquire in peek_begin(). */
    __atomic_store_n(&python_running, python, __ATOMIC_RELEASE);
    return true;
}

/* Its key is the one under which the calling thread has its state. */
static void find_key(const struct module *module)
{
    void *(*get_state)(void) = (void *(*)(void))address_in(module, "PyGILState_GetThisThreadState");
    int (*has_begun)(void) = (int (*)(void))address_in(module, "Py_IsInitialized");
    if (!get_state || !has_begun || !has_begun())
        return;
    static struct python_key found;
    const void *state = get_state();
    while (state && found.key < PTHREAD_KEYS_MAX && pthread_getspecific(found.key) != state)
        found.key++;
    found.is_made = state && found.key < PTHREAD_KEYS_MAX;
    if (!found.is_made)
        note_unread(module, "the thread that cprof borrowed was not one of Python's; attach again");
    else if (python_note_key((const pthread_key_t *)variable(module, "_PyRuntime")))
        ((struct python_interpreter *)python_running)->state_key = &found;
}

void python_start_late(void)
{
    struct module module;
    for (const struct link_map *map = first_of(elf_self()); map && !python_running;
         map = map->l_next)
        if ((!map->l_prev || !strncmp(text_basename(map->l_name), "libpython", 9)) &&
            open_module(&module, map))
            find_key(&module);
}
