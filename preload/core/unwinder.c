/* libunwind runs on a made-up frame, through its interface for other processes. Each register holds
 * a token, and reading through a token gives a new one, so the caller's registers come out as
 * formulas. That interface also lets us find the unwind tables without the loader's lock. */
#include "preload/core/unwinder.h"

#include <dlfcn.h>
#include <libunwind.h>
#include <string.h>

#include "preload/arch/arch.h"
#include "preload/core/lane.h"
#include "preload/core/readable.h"
#include "preload/core/seclusion.h"

#define QUOTED(words) #words
#define EXPANDED(name) QUOTED(name)
#define LIBRARY "libunwind-" EXPANDED(UNW_TARGET) ".so.8"

/* A token is above every address: its number, then an offset around the middle of the low bits. */
#define TOKEN_MARK (UINT64_C(1) << 62)
enum { TOKEN_SHIFT = 40, FIRST_LOAD = BASE_UNKNOWN + 1, MOST_TOKENS = 64 };

struct question {
    uintptr_t return_address;
    struct unwinder_step *step;
    uintptr_t code;
    bool has_table;
    unsigned tokens;
    unw_word_t loaded_from[MOST_TOKENS];
};

static struct {
    unw_addr_space_t space;
    __typeof__(unw_init_remote) *start;
    __typeof__(unw_step) *step;
    __typeof__(unw_get_reg) *get;
    __typeof__(unw_get_save_loc) *locate;
    int (*search)(unw_addr_space_t, unw_word_t, unw_dyn_info_t *, unw_proc_info_t *, int, void *);
} unwind;

static const struct lane_locals *starting_thread;

static unw_word_t token(unsigned number)
{
    return TOKEN_MARK | (uint64_t)number << TOKEN_SHIFT | UINT64_C(1) << (TOKEN_SHIFT - 1);
}

static unsigned token_number(unw_word_t value)
{
    uint64_t number = (value ^ TOKEN_MARK) >> TOKEN_SHIFT;
    return number < MOST_TOKENS ? (unsigned)number : BASE_UNKNOWN;
}

static int access_register(unw_addr_space_t space, unw_regnum_t number, unw_word_t *value,
                           int writing, void *argument)
{
    (void)space;
    if (number == ARCH_UNWIND_CODE)
        *value = ((struct question *)argument)->code;
    else if (number == UNW_REG_SP)
        *value = token(BASE_STACK);
    else if (number == ARCH_UNWIND_FRAME)
        *value = token(BASE_FRAME);
    else
        *value = token(number == ARCH_UNWIND_LINK ? BASE_LINK : BASE_UNKNOWN);
    return writing ? -UNW_EREADONLYREG : 0;
}

static int access_memory(unw_addr_space_t space, unw_word_t address, unw_word_t *value, int writing,
                         void *argument)
{
    (void)space;
    struct question *question = argument;
    if (writing)
        return -UNW_EINVAL;
    if (address < TOKEN_MARK) {
        if (!readable_bytes((const void *)address, sizeof *value))
            return -UNW_EINVAL;
        memcpy(value, (const void *)address, sizeof *value);
    } else if (question->tokens < MOST_TOKENS) {
        question->loaded_from[question->tokens] = address;
        *value = token(question->tokens++);
    } else {
        *value = token(BASE_UNKNOWN);
    }
    return 0;
}

static int find_procedure(unw_addr_space_t space, unw_word_t code, unw_proc_info_t *procedure,
                          int need_table, void *argument)
{
    /* .eh_frame_hdr as every linker writes it: 4-byte fields, and a sorted table of pairs. */
    static const uint8_t usual_encodings[] = {1, 0x1b, 0x03, 0x3b};
    const struct index {
        uint8_t encodings[4];
        int32_t frames;
        uint32_t count;
        int32_t pairs[][2];
    } * index;
    struct dl_find_object module;
    if (_dl_find_object((void *)code, &module) || !(index = module.dlfo_eh_frame) ||
        memcmp(index->encodings, usual_encodings, sizeof usual_encodings) != 0)
        return -UNW_ENOINFO;
    unw_dyn_info_t table = {
        .start_ip = (uintptr_t)module.dlfo_map_start,
        .end_ip = (uintptr_t)module.dlfo_map_end,
        .format = UNW_INFO_FORMAT_REMOTE_TABLE,
        .u.rti = {.segbase = (uintptr_t)index,
                  .table_data = (uintptr_t)index->pairs,
                  .table_len = index->count * sizeof *index->pairs / sizeof(unw_word_t)},
    };
    int result = unwind.search(space, code, &table, procedure, need_table, argument);
    ((struct question *)argument)->has_table = !result;
    return result;
}

static int find_no_generated_code(unw_addr_space_t space, unw_word_t *list, void *argument)
{
    (void)space, (void)list, (void)argument;
    return -UNW_ENOINFO;
}

static void release_nothing(unw_addr_space_t space, unw_proc_info_t *procedure, void *argument)
{
    (void)space, (void)procedure, (void)argument;
}

/* `stack` is the caller's stack pointer, or 0 when that is the term being made. */
static struct unwinder_term term_of(const struct question *question, unw_word_t value,
                                    unw_word_t stack)
{
    unsigned number = token_number(value);
    bool loaded = number >= FIRST_LOAD && number < question->tokens && value == token(number);
    if (loaded) {
        value = question->loaded_from[number];
        number = token_number(value);
    }
    if (loaded && stack && number == token_number(stack))
        return (struct unwinder_term){(int32_t)(value - stack), BASE_CALLER_STACK, true};
    if (number >= BASE_CALLER_STACK)
        return (struct unwinder_term){.base = BASE_UNKNOWN};
    return (struct unwinder_term){(int32_t)(value - token(number)), (uint16_t)number, loaded};
}

static unw_word_t register_of(unw_cursor_t *cursor, unw_regnum_t number)
{
    unw_word_t value;
    return unwind.get(cursor, number, &value) ? token(BASE_UNKNOWN) : value;
}

static void step_from(struct question *question, uintptr_t code)
{
    unw_cursor_t cursor;
    struct unwinder_step *step = question->step;
    question->code = code;
    question->tokens = FIRST_LOAD;
    *step = (struct unwinder_step){.code.base = BASE_UNKNOWN, .link.base = BASE_UNKNOWN};
    if (unwind.start(&cursor, unwind.space, question) || unwind.step(&cursor) <= 0)
        return;
    unw_word_t stack = register_of(&cursor, UNW_REG_SP);
    step->stack = term_of(question, stack, 0);
    step->code = term_of(question, register_of(&cursor, UNW_REG_IP), stack);
    step->frame = term_of(question, register_of(&cursor, ARCH_UNWIND_FRAME), stack);
    /* Asked for the link register's value, libunwind would give the program counter. */
    unw_save_loc_t link;
    if (ARCH_UNWIND_LINK < 0 || unwind.locate(&cursor, ARCH_UNWIND_LINK, &link))
        return;
    if (link.type == UNW_SLT_MEMORY) {
        step->link = term_of(question, link.u.addr, 0);
        step->link.loaded = true;
    } else if (link.type == UNW_SLT_NONE) {
        /* It gave up on the table, as it does before 1.7 where return addresses are signed. */
        *step = unwinder_guess;
    }
}

static void answer(void *argument)
{
    struct question question = *(struct question *)argument;
    /* The call may be its function's last instruction. */
    step_from(&question, question.return_address - 1);
    if (question.has_table)
        return;
    /* A signal trampoline without a table is known by the instructions at its very start. */
    step_from(&question, question.return_address);
    if (!unwinder_is_signal_frame(question.step))
        *question.step = unwinder_guess;
}

bool unwinder_learn(uintptr_t return_address, struct unwinder_step *step)
{
    return seclusion_run(answer,
                         &(struct question){.return_address = return_address, .step = step});
}

bool unwinder_refuses_pipes(void)
{
    return __atomic_load_n(&starting_thread, __ATOMIC_RELAXED) == &lane_locals;
}

/* libunwind sets itself up on its first use. */
static void warm_up(void *unused)
{
    (void)unused;
    unw_cursor_t cursor;
    __atomic_store_n(&starting_thread, &lane_locals, __ATOMIC_RELAXED);
    unwind.start(&cursor, unwind.space, &(struct question){0});
    __atomic_store_n(&starting_thread, NULL, __ATOMIC_RELAXED);
}

const char *unwinder_load(void)
{
    /* It defines _Unwind_*, and made global it would take over the program's exceptions. */
    void *library = dlopen(LIBRARY, RTLD_NOW | RTLD_LOCAL);
    __typeof__(unw_create_addr_space) *create;
    if (!library || !(create = dlsym(library, EXPANDED(unw_create_addr_space))) ||
        !(unwind.start = dlsym(library, EXPANDED(unw_init_remote))) ||
        !(unwind.step = dlsym(library, EXPANDED(unw_step))) ||
        !(unwind.get = dlsym(library, EXPANDED(unw_get_reg))) ||
        !(unwind.locate = dlsym(library, EXPANDED(unw_get_save_loc))) ||
        !(unwind.search = dlsym(library, EXPANDED(UNW_OBJ(dwarf_search_unwind_table))))) {
        dlerror();
        return "cannot load " LIBRARY "; install libunwind";
    }
    unw_accessors_t accessors = {.find_proc_info = find_procedure,
                                 .put_unwind_info = release_nothing,
                                 .get_dyn_info_list_addr = find_no_generated_code,
                                 .access_mem = access_memory,
                                 .access_reg = access_register};
    unwind.space = create(&accessors, 0);
    return unwind.space && seclusion_start() && seclusion_run(warm_up, NULL) ? NULL
                                                                             : "out of memory";
}
