/* What planning needs to know of a processor. The module's file chooses which. */
#ifndef CPROF_CLI_INSIDE_INSTRUCTION_SET_H
#define CPROF_CLI_INSIDE_INSTRUCTION_SET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "cli/inside/draft.h"

enum flow {
    FLOW_ON,
    FLOW_PADDING,
    FLOW_LANDING, /* endbr64 or bti, which stays where it is */
    FLOW_BRANCH,  /* to its target, or on */
    FLOW_JUMP,
    FLOW_CALL,
    FLOW_RETURN,
    FLOW_TRAP,
};

struct instruction {
    uint64_t address;
    const uint8_t *bytes;
    uint64_t target;   /* the address that it gives relative to its own, if has_target */
    uint64_t constant; /* what may be an absolute address, or 0 */
    enum flow flow;
    uint8_t size;
    uint8_t target_at, operand_at; /* offsets of fields, for the instruction set's own use */
    bool has_target;
    bool is_indirect;    /* a jump or a call that does not go to `target` itself */
    bool pops_arguments; /* a return */
    bool is_unmovable;
};

static inline bool instruction_goes_to_target(const struct instruction *instruction)
{
    return !instruction->is_indirect &&
           (instruction->flow == FLOW_BRANCH || instruction->flow == FLOW_JUMP ||
            instruction->flow == FLOW_CALL);
}

/* An entry leads to `base` plus its value, shifted left. */
struct jump_table {
    uint64_t address, base;
    uint32_t entries; /* 0 if that is not known */
    uint8_t entry_bytes, shift;
    bool is_signed;
};

/* What the instructions so far have left in each register, for an instruction set's own use. */
struct table_search {
    bool is_at_fixed_address;
    struct {
        uint64_t address;
        uint32_t bound;           /* it was compared with one less; else 0 */
        struct jump_table source; /* that it was loaded from, if entry_bytes is set */
    } registers[32];
};

struct instruction_set {
    unsigned alignment;
    unsigned jump_bytes; /* of the jump that replaces a function's start */
    /* Every reference from afar is a plain 32-bit field, so code without one needs no decoding. */
    bool has_plain_fields;
    unsigned stack_register; /* in DWARF */
    unsigned call_bytes;     /* what a call pushes */

    /* Returns why instructions cannot be decoded, or NULL. */
    const char *(*start)(void);
    /* `instruction` has its address and bytes, and is zero otherwise. */
    bool (*decode)(struct instruction *instruction, size_t available_bytes);
    /* Is shown a function's instructions in order. True for each that may use a table. */
    bool (*find_table)(struct table_search *search, const struct instruction *instruction,
                       struct jump_table *table);

    /* Each adds to the new code. */
    void (*jump_to_thunk)(struct draft *draft);
    void (*move)(struct draft *draft, const struct instruction *instruction);
    void (*jump)(struct draft *draft, uint64_t target);
};

extern const struct instruction_set x86_64_instructions, aarch64_instructions;

#endif
