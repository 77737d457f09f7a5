#include "cli/inside/move.h"

#define TOO_SHORT                                                                                  \
    "it is shorter than a jump, and no padding follows; build it with "                            \
    "-fpatchable-function-entry=5, or Rust with -Cllvm-args=-align-all-functions=4"
#define JUMPED_INTO "other code jumps into its first bytes"
#define LOOPS "a long loop in it begins within its first bytes"
#define UNMOVABLE "its first instructions cannot be moved"

/* Offsets are from the function's start. */
struct opening {
    const struct code *code;
    const struct section *section;
    const struct body *body;
    unsigned patch_at, patch_end; /* what the jump replaces */
    unsigned end;                 /* of the instructions that are moved */
    size_t count;
    struct instruction instructions[PLAN_MOVED_BYTES];
};

static bool runs_on(const struct instruction *instruction)
{
    return instruction->flow != FLOW_JUMP && instruction->flow != FLOW_RETURN &&
           instruction->flow != FLOW_TRAP;
}

/* Takes whole instructions up to `wanted_end`. Those past the function's end must be padding. */
static const char *take(struct opening *opening, unsigned wanted_end)
{
    const struct body *body = opening->body;
    while (opening->end < wanted_end) {
        struct instruction *instruction = &opening->instructions[opening->count++];
        bool is_past = opening->end >= body->size;
        if (!code_decode(opening->code, opening->section, body->address + opening->end,
                         instruction))
            return is_past ? TOO_SHORT : UNMOVABLE;
        opening->end += instruction->size;
        if (opening->end > body->limit - body->address)
            return is_past ? TOO_SHORT : JUMPED_INTO;
        if (is_past && instruction->flow != FLOW_PADDING && instruction->flow != FLOW_TRAP)
            return TOO_SHORT;
        if (instruction->is_unmovable || opening->end > PLAN_MOVED_BYTES)
            return UNMOVABLE;
    }
    return NULL;
}

/* A short loop that begins in the replaced bytes is moved whole. What it leaves behind would lead
 * back into the jump, so then nothing else may enter any of it. */
static const char *take_loops(struct opening *opening)
{
    const struct body *body = opening->body;
    unsigned closed_end = opening->patch_end;
    for (unsigned at = 0; at < closed_end; at++) {
        unsigned source_end = body->reached_from[at];
        if (source_end == REACHED_FROM_AFAR)
            return at && at < opening->patch_end ? JUMPED_INTO : LOOPS;
        if (!source_end)
            continue;
        const char *problem = take(opening, source_end);
        if (problem)
            return problem;
        closed_end = opening->end;
    }
    return NULL;
}

static const char *check_flow(const struct opening *opening)
{
    bool is_reached = true;
    for (size_t i = 0; i < opening->count; i++) {
        const struct instruction *instruction = &opening->instructions[i];
        uint64_t offset = instruction->address - opening->body->address;
        is_reached |= opening->body->reached_from[offset] != 0;
        /* Such as an exception's landing pad. */
        if (!is_reached && instruction->flow != FLOW_PADDING && instruction->flow != FLOW_TRAP)
            return JUMPED_INTO;
        /* A handler or a debugger may go by a trap's address, and resume behind it. */
        if (is_reached && instruction->flow == FLOW_TRAP)
            return UNMOVABLE;
        if (instruction->flow == FLOW_CALL && i + 1 < opening->count)
            return "a call would return into its first bytes";
        is_reached &= runs_on(instruction);
    }
    return NULL;
}

static bool write_code(const struct opening *opening, struct plan_function *function)
{
    const struct instruction_set *set = opening->code->set;
    struct draft draft = {.function = function, .step = (uint8_t)opening->patch_at};
    set->jump_to_thunk(&draft);
    draft.places[0] = function->moved_at = (uint8_t)draft.size;
    bool is_reached = true;
    for (size_t i = 0; i < opening->count; i++) {
        const struct instruction *instruction = &opening->instructions[i];
        draft.step = (uint8_t)(instruction->address - function->address);
        draft.places[draft.step] = (uint8_t)draft.size;
        is_reached |= opening->body->reached_from[draft.step] != 0;
        if (is_reached && instruction->flow != FLOW_PADDING)
            set->move(&draft, instruction);
        is_reached &= runs_on(instruction) && instruction->flow != FLOW_CALL;
    }
    draft.step = (uint8_t)opening->end;
    if (is_reached)
        set->jump(&draft, function->address + opening->end);
    return draft_finish(&draft, opening->end);
}

const char *move_start(struct code *code, const struct body *body, struct plan_function *function)
{
    struct opening opening = {code, code_section_at(code, body->address), .body = body};
    struct instruction first;
    if (!code_decode(code, opening.section, body->address, &first))
        return UNMOVABLE;
    opening.end = opening.patch_at = first.flow == FLOW_LANDING ? first.size : 0;
    opening.patch_end = opening.patch_at + code->set->jump_bytes;
    const char *problem = code_check_entry(code, body->address + opening.patch_at)
                              ?: take(&opening, opening.patch_end)
                              ?: take_loops(&opening)
                              ?: check_flow(&opening);
    if (problem)
        return problem;
    function->address = body->address;
    function->replaces_several = opening.instructions->size < code->set->jump_bytes;
    function->checked_bytes = (uint8_t)opening.end;
    memcpy(function->original, first.bytes, opening.end);
    if (body->head) {
        function->head_address = body->head->address;
        function->head_bytes = body->head->size;
    }
    return write_code(&opening, function) ? NULL : UNMOVABLE;
}
