/* aarch64. Its instructions have one size, so only those that depend on their address need to be
 * told apart. A link is a b or an adrp. */
#include "cli/inside/instruction_set.h"

enum { WORD_BYTES = 4, PAGE_BYTES = 4096 };

#define B 0x14000000U
#define ADRP 0x90000000U
#define ADD 0x91000000U
#define ADD_REGISTER 0x8b000000U
#define CMP 0x7100001fU
#define LOAD_INDEXED 0x38200800U
#define REGISTER_MASK 31U

static const struct form {
    uint32_t mask, value;
    enum flow flow;
    uint8_t shift, bits; /* of the distance to its target, in words */
    bool is_indirect, is_unmovable;
} forms[] = {
    {0xffffffff, 0xd503201f, .flow = FLOW_PADDING},                   /* nop */
    {0xffffff3f, 0xd503241f, .flow = FLOW_LANDING},                   /* bti */
    {0xfc000000, B, FLOW_JUMP, .bits = 26},                           /* b */
    {0xfc000000, 0x94000000, FLOW_CALL, 0, 26, .is_unmovable = true}, /* bl */
    {0xff000000, 0x54000000, FLOW_BRANCH, .shift = 5, .bits = 19},    /* b.cond */
    {0x7e000000, 0x34000000, FLOW_BRANCH, .shift = 5, .bits = 19},    /* cbz, cbnz */
    {0x7e000000, 0x36000000, FLOW_BRANCH, .shift = 5, .bits = 14},    /* tbz, tbnz */
    {0x7e000000, 0x74000000, FLOW_BRANCH, .shift = 5, .bits = 9},     /* cbgt and its kin */
    {0x3b000000, 0x18000000, FLOW_ON, 5, 19, .is_unmovable = true},   /* a literal's load */
    {0xfeff0000, 0xd61f0000, FLOW_JUMP, .is_indirect = true},         /* br, braa */
    {0xfeff0000, 0xd63f0000, FLOW_CALL, .is_indirect = true, true},   /* blr, blraa */
    {0xffff0000, 0xd65f0000, .flow = FLOW_RETURN},                    /* ret, retaa */
    {0xffe0001f, 0xd4200000, .flow = FLOW_TRAP},                      /* brk */
    {0xffe0001f, 0xd4000001, FLOW_ON, .is_unmovable = true},          /* svc */
    /* These sign the return address with their own. */
    {0xffffdbff, 0xdac183fe, FLOW_ON, .is_unmovable = true}, /* paciasppc and its kin */
    {0xffffffff, 0xd50324ff, FLOW_ON, .is_unmovable = true}, /* pacm */
    {0, 0, .flow = FLOW_ON},
};

static uint32_t word_of(const struct instruction *instruction)
{
    uint32_t word;
    memcpy(&word, instruction->bytes, sizeof word);
    return word;
}

static const struct form *form_of(uint32_t word)
{
    const struct form *form = forms;
    while ((word & form->mask) != form->value)
        form++;
    return form;
}

static int64_t signed_field(uint32_t word, unsigned shift, unsigned bits)
{
    return (int64_t)((uint64_t)word << (64 - shift - bits)) >> (64 - bits);
}

static bool is_adr_or_adrp(uint32_t word)
{
    return (word & 0x1f000000) == 0x10000000;
}

static const char *start(void)
{
    return NULL;
}

static bool decode(struct instruction *instruction, size_t available_bytes)
{
    if (available_bytes < WORD_BYTES)
        return false;
    uint32_t word = word_of(instruction);
    const struct form *form = form_of(word);
    uint64_t address = instruction->address;
    instruction->size = WORD_BYTES;
    instruction->flow = form->flow;
    instruction->is_indirect = form->is_indirect;
    instruction->is_unmovable = form->is_unmovable;
    instruction->has_target = form->bits || is_adr_or_adrp(word);
    if (form->bits) {
        instruction->target = address + signed_field(word, form->shift, form->bits) * WORD_BYTES;
    } else if (instruction->has_target) {
        int64_t distance = signed_field(word, 5, 19) * 4 + (word >> 29 & 3);
        instruction->target =
            word >> 31 ? (address & -PAGE_BYTES) + distance * PAGE_BYTES : address + distance;
    }
    return true;
}

/* Compilers bound the index with a cmp, make the table's address with an adrp and an add, load an
 * entry, and add it to the address of a label. */
static bool find_table(struct table_search *search, const struct instruction *instruction,
                       struct jump_table *table)
{
    uint32_t word = word_of(instruction), immediate = word >> 10 & 0xfff;
    __auto_type result = &search->registers[word & REGISTER_MASK];
    __auto_type first = &search->registers[word >> 5 & REGISTER_MASK];
    __auto_type second = &search->registers[word >> 16 & REGISTER_MASK];
    if (is_adr_or_adrp(word)) {
        result->address = instruction->target;
    } else if ((word & 0xffc00000) == ADD) {
        result->address = first->address + immediate;
    } else if ((word & 0x7fc0001f) == CMP) {
        first->bound = immediate + 1;
    } else if ((word & 0x3f200c00) == LOAD_INDEXED) {
        result->source = (struct jump_table){first->address, .entries = second->bound,
                                             .entry_bytes = (uint8_t)(1 << (word >> 30)),
                                             .is_signed = word >> 23 & 1};
        result->bound = 0;
    } else if ((word & 0xffc00000) == ADD_REGISTER && second->source.entry_bytes) {
        bool extends = word >> 21 & 1;
        *table = second->source;
        table->base = first->address;
        table->shift = word >> 10 & 7;
        table->is_signed |= extends && word >> 15 & 1;
        return true;
    }
    return false;
}

static void add_word(struct draft *draft, uint32_t word)
{
    draft_add(draft, &word, sizeof word);
}

static void jump(struct draft *draft, uint64_t target)
{
    draft_link(draft, draft->size, target, 0, true);
    add_word(draft, B);
}

/* The word with the thunk follows the code. Any call may lose x17 to a linker's veneer. */
static void jump_to_thunk(struct draft *draft)
{
    add_word(draft, 0x58000011 | PLAN_CODE_BYTES / WORD_BYTES << 5); /* ldr x17, thunk */
    add_word(draft, 0xd61f0220);                                     /* br x17 */
}

/* Its own reach is too short, so it only chooses between two jumps. */
static void move_branch(struct draft *draft, const struct instruction *instruction)
{
    uint32_t word = word_of(instruction);
    const struct form *form = form_of(word);
    add_word(draft, (word & ~(((1U << form->bits) - 1) << form->shift)) | 2U << form->shift);
    add_word(draft, B | 2);
    jump(draft, instruction->target);
}

/* Modules are loaded at whole pages, so the offset in the page is known already. */
static void move_address(struct draft *draft, const struct instruction *instruction)
{
    uint32_t number = word_of(instruction) & REGISTER_MASK;
    uint32_t offset = instruction->target % PAGE_BYTES;
    draft_link(draft, draft->size, instruction->target, 0, false);
    add_word(draft, ADRP | number);
    /* In an add, the zero register's number would mean sp. */
    if (offset && number != REGISTER_MASK)
        add_word(draft, ADD | offset << 10 | number << 5 | number);
}

static void move(struct draft *draft, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_BRANCH)
        move_branch(draft, instruction);
    else if (instruction_goes_to_target(instruction))
        jump(draft, instruction->target);
    else if (instruction->has_target)
        move_address(draft, instruction);
    else
        add_word(draft, word_of(instruction));
}

const struct instruction_set aarch64_instructions = {
    .alignment = WORD_BYTES,
    .jump_bytes = WORD_BYTES,
    .stack_register = 31,
    .start = start,
    .decode = decode,
    .find_table = find_table,
    .jump_to_thunk = jump_to_thunk,
    .move = move,
    .jump = jump,
};
