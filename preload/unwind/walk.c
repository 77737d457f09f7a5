/* Starting a walk, and the steps that need more than the stack and frame pointers' offsets. */
#include "preload/unwind/walk.h"

#include "preload/unwind/moved_code.h"

#define BIT(number) ((uint64_t)1 << (number))
#define ALL_REGISTERS (BIT(ARCH_REGISTERS) - 1)
#define USUAL_REGISTERS                                                                            \
    (BIT(ARCH_CODE_REGISTER) | BIT(ARCH_STACK_REGISTER) | BIT(ARCH_FRAME_REGISTER))

enum outcome { STEP_MADE, STEP_IMPOSSIBLE, STEP_NEEDS_REGISTER };

/* A step in the making. `from` is left as it is until all of the caller's registers are known. */
struct step {
    struct unwind_walk *walk;
    struct unwind_registers *from;
    uintptr_t cfa;
    bool wants_all; /* else only the usual registers */
    bool lacks_register;
};

bool unwind_reach(struct unwind_walk *walk, uintptr_t address)
{
    bool reached = unwind_window_move(&walk->window, address);
    walk->has_strayed |= reached;
    /* What cannot be read now may be readable later, unless it is the null pointer's page. */
    if (!reached && address >= UNWIND_PAGE)
        walk->trail_limit = walk->trail_next;
    return reached;
}

static void arrive(struct unwind_walk *walk, const struct unwind_registers *registers)
{
    walk->code = registers->values[ARCH_CODE_REGISTER];
    walk->stack = registers->values[ARCH_STACK_REGISTER];
    walk->frame = registers->values[ARCH_FRAME_REGISTER];
    walk->frame_slot = 0;
    walk->interrupted = registers->interrupted;
    walk->stack_is_unsure = registers->stack_is_unsure;
    /* A handler may have run on another stack. */
    if (registers->interrupted)
        walk->window = unwind_own_stack(walk->stack);
    walk->rule = unwind_rule_for(walk, walk->code, walk->interrupted);
}

static bool start(struct unwind_walk *walk, uint64_t known, bool interrupted)
{
    if (!(walk->cache = rule_cache()))
        return false;
    walk->has_guessed = walk->has_strayed = false;
    walk->trail_next = walk->trail_limit = NULL;
    walk->steps_behind = 0;
    walk->behind.known = known;
    walk->behind.interrupted = interrupted;
    walk->behind.stack_is_unsure = false;
    arrive(walk, &walk->behind);
    return true;
}

static void leave_moved_code(struct unwind_registers *registers)
{
    moved_code_undo(&registers->values[ARCH_CODE_REGISTER],
                    &registers->values[ARCH_STACK_REGISTER]);
}

bool unwind_from_signal(struct unwind_walk *walk, const ucontext_t *context)
{
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        walk->behind.values[number] =
            *(const uintptr_t *)((const char *)context + arch_context_offset(number));
    leave_moved_code(&walk->behind);
    return start(walk, ALL_REGISTERS, true);
}

bool unwind_from_call(struct unwind_walk *walk, uintptr_t code, uintptr_t stack, uintptr_t frame)
{
    walk->behind.values[ARCH_CODE_REGISTER] = arch_code_address((void *)code);
    walk->behind.values[ARCH_STACK_REGISTER] = stack;
    walk->behind.values[ARCH_FRAME_REGISTER] = frame;
    walk->window = unwind_own_stack(stack);
    return start(walk, USUAL_REGISTERS, false);
}

bool unwind_from_stored(struct unwind_walk *walk)
{
    uint64_t known = USUAL_REGISTERS;
#pragma GCC unroll 16
    for (size_t i = 0; i < UNWIND_KEPT; i++)
        known |= BIT(arch_kept_registers[i]);
    if (!start(walk, known, true))
        return false;
    /* Whatever stack this is, the page that is in use is there. */
    if (UNLIKELY(!walk->window.bytes))
        walk->window = unwind_window_around(walk->stack);
    return true;
}

static uintptr_t value_of(struct step *step, unsigned base)
{
    if (base == TERM_CFA || base == TERM_ZERO)
        return base == TERM_CFA ? step->cfa : 0;
    if (base < ARCH_REGISTERS && step->from->known & BIT(base))
        return step->from->values[base];
    step->lacks_register = true;
    return 0;
}

static uintptr_t evaluate(struct step *step, const struct unwind_term *term)
{
    uintptr_t sum = value_of(step, term->base) + (uintptr_t)term->offset;
    if (term->scale)
        sum += value_of(step, term->index) * term->scale;
    if (step->lacks_register)
        return 0;
    return term->loads ? unwind_read(step->walk, sum) + (uintptr_t)term->addend : sum;
}

static enum outcome finish(struct unwind_registers *registers, uintptr_t code, uintptr_t stack,
                           uint64_t known)
{
    registers->values[ARCH_CODE_REGISTER] = code = arch_code_address((void *)code);
    registers->values[ARCH_STACK_REGISTER] = stack;
    registers->known = known | USUAL_REGISTERS;
    registers->interrupted = registers->stack_is_unsure = false;
    return code ? STEP_MADE : STEP_IMPOSSIBLE;
}

static enum outcome follow_table(struct step *step, const struct unwind_rule *rule)
{
    uintptr_t *values = step->from->values, kept[UNWIND_KEPT];
    step->cfa = evaluate(step, &rule->cfa);
    if (rule->kind == UNWIND_STUB)
        return finish(step->from, arch_real_site(values[ARCH_CODE_REGISTER]), step->cfa,
                      step->from->known);
    uintptr_t code = evaluate(step, &rule->code), stack = evaluate(step, &rule->stack);
    if (step->lacks_register)
        return STEP_NEEDS_REGISTER;
    if (code == values[ARCH_CODE_REGISTER] && stack == values[ARCH_STACK_REGISTER])
        return STEP_IMPOSSIBLE;
    size_t count = step->wants_all ? UNWIND_KEPT : 1;
    uint64_t known = 0;
    for (size_t i = 0; i < count; i++) {
        kept[i] = evaluate(step, &rule->kept[i]);
        if (step->lacks_register && !step->wants_all)
            return STEP_NEEDS_REGISTER;
        known |= step->lacks_register ? 0 : BIT(arch_kept_registers[i]);
        step->lacks_register = false;
    }
    for (size_t i = 0; i < count; i++)
        values[arch_kept_registers[i]] = kept[i];
    return finish(step->from, code, stack, known);
}

/* A record lies above the stack pointer, and on the same stack. */
static bool may_be_record(const struct unwind_walk *walk, uintptr_t record, uintptr_t stack)
{
    enum { MOST_BYTES_AWAY = 1 << 20 };
    if (record % sizeof record || record < stack)
        return false;
    if (record - walk->window.start < walk->window.bytes)
        return true;
    return record - stack <= MOST_BYTES_AWAY && !unwind_own_stack(stack).bytes;
}

static enum outcome follow_frame_pointer(struct step *step)
{
    uintptr_t *values = step->from->values, record = values[ARCH_FRAME_REGISTER];
    step->walk->has_guessed = true;
    if (!may_be_record(step->walk, record, values[ARCH_STACK_REGISTER]))
        return STEP_IMPOSSIBLE;
    values[ARCH_FRAME_REGISTER] = unwind_read(step->walk, record);
    enum outcome outcome = finish(step->from, unwind_read(step->walk, record + sizeof record),
                                  record + 2 * sizeof record, 0);
    step->from->stack_is_unsure = !ARCH_RECORD_ENDS_FRAME;
    return outcome;
}

static enum outcome follow_signal(struct step *step)
{
    struct unwind_registers *registers = step->from;
    uintptr_t context = registers->values[ARCH_STACK_REGISTER] + ARCH_SIGNAL_CONTEXT_AT;
    registers->known = step->wants_all ? ALL_REGISTERS : USUAL_REGISTERS;
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        if (registers->known & BIT(number))
            registers->values[number] =
                unwind_read(step->walk, context + arch_context_offset(number));
    leave_moved_code(registers);
    registers->interrupted = true;
    return registers->values[ARCH_STACK_REGISTER] ? STEP_MADE : STEP_IMPOSSIBLE;
}

/* After a guess, the frame pointer leads to this frame's record, whose place the rule may know. */
static bool recover_stack(struct unwind_registers *registers, const struct unwind_rule *rule)
{
    if (rule->kind != UNWIND_FIXED || !rule->kept[0].loads)
        return rule->kind == UNWIND_FRAMED;
    registers->values[ARCH_STACK_REGISTER] = registers->values[ARCH_FRAME_REGISTER] -
                                             (uintptr_t)rule->kept[0].offset -
                                             (uintptr_t)rule->cfa.offset;
    return true;
}

INLINE enum outcome follow(struct unwind_walk *walk, struct unwind_registers *registers,
                           const struct unwind_rule *rule)
{
    struct step step = {.walk = walk, .from = registers, .wants_all = registers == &walk->behind};
    if (rule->kind == UNWIND_OUTERMOST || rule->kind == UNWIND_UNKNOWN)
        return STEP_IMPOSSIBLE;
    if (rule->kind == UNWIND_GUESS ||
        (registers->stack_is_unsure && !recover_stack(registers, rule)))
        return follow_frame_pointer(&step);
    return rule->kind == UNWIND_SIGNAL ? follow_signal(&step) : follow_table(&step, rule);
}

static void take_usual(struct unwind_walk *walk, struct unwind_registers *registers)
{
    registers->values[ARCH_CODE_REGISTER] = walk->code;
    registers->values[ARCH_STACK_REGISTER] = walk->stack;
    registers->values[ARCH_FRAME_REGISTER] = unwind_frame_pointer(walk);
    registers->known = USUAL_REGISTERS;
    registers->stack_is_unsure = walk->stack_is_unsure;
}

/* Tries with the usual registers alone. If that will not do, it makes the steps since `behind`
 * again with all of them, and then this one. */
bool unwind_step_generally(struct unwind_walk *walk)
{
    struct unwind_registers *registers = &walk->scratch;
    take_usual(walk, registers);
    walk->steps_behind++;
    for (const struct unwind_rule *rule = walk->rule;;) {
        enum outcome outcome = follow(walk, registers, rule);
        if (outcome == STEP_NEEDS_REGISTER && registers == &walk->scratch) {
            registers = &walk->behind;
            walk->trail_limit = walk->trail_next;
        } else if (outcome != STEP_MADE) {
            return false;
        } else if (registers == &walk->scratch || !--walk->steps_behind) {
            arrive(walk, registers);
            return true;
        }
        rule = unwind_rule_for(walk, registers->values[ARCH_CODE_REGISTER], registers->interrupted);
    }
}
