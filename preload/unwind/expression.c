/* The expression runs on a stack of formulas in place of numbers. The code address is known, so a
 * PLT's arithmetic on it comes out as a constant. See DWARF 5, sections 2.5 and 7.7. */
#include "preload/unwind/expression.h"

enum operation {
    OP_DEREF = 0x06,
    OP_CONST1U = 0x08,
    OP_CONST8S = 0x0f,
    OP_CONSTU = 0x10,
    OP_CONSTS = 0x11,
    OP_DUP = 0x12,
    OP_DROP = 0x13,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_OR = 0x21,
    OP_PLUS = 0x22,
    OP_PLUS_UCONST = 0x23,
    OP_SHL = 0x24,
    OP_SHR = 0x25,
    OP_EQ = 0x29,
    OP_GE = 0x2a,
    OP_GT = 0x2b,
    OP_LE = 0x2c,
    OP_LT = 0x2d,
    OP_NE = 0x2e,
    OP_LIT0 = 0x30,
    OP_LIT31 = 0x4f,
    OP_BREG0 = 0x70,
    OP_BREG31 = 0x8f,
    OP_BREGX = 0x92,
    OP_NOP = 0x96,
};

enum { MOST_FORMULAS = 8 };

/* A term plus a constant, which may be too large for a term until the end. */
struct formula {
    struct unwind_term term;
    uint64_t constant;
};

struct machine {
    struct formula stack[MOST_FORMULAS];
    unsigned depth;
    bool failed;
};

static const struct formula not_understood = {.term.base = TERM_NOT_UNDERSTOOD};

static struct formula constant(uint64_t value)
{
    return (struct formula){.term.base = TERM_ZERO, .constant = value};
}

static bool is_constant(struct formula formula)
{
    return formula.term.base == TERM_ZERO && !formula.term.scale && !formula.term.loads;
}

static bool is_register(struct formula formula)
{
    return formula.term.base < ARCH_REGISTERS && !formula.term.scale && !formula.term.loads;
}

static struct unwind_term to_term(struct formula formula)
{
    int32_t small = (int32_t)formula.constant;
    if (small != (int64_t)formula.constant)
        return not_understood.term;
    *(formula.term.loads ? &formula.term.addend : &formula.term.offset) = small;
    return formula.term;
}

static struct formula add(struct formula a, struct formula b)
{
    struct formula sum = {is_constant(a) ? b.term : a.term, a.constant + b.constant};
    if (is_constant(a) || is_constant(b))
        return sum;
    if (!is_register(a) || b.term.base != TERM_ZERO || b.term.loads)
        return not_understood;
    sum.term.index = b.term.index;
    sum.term.scale = b.term.scale;
    return sum;
}

static struct formula multiply(struct formula a, uint64_t factor)
{
    if (is_constant(a))
        return constant(a.constant * factor);
    if (!is_register(a) || factor > UINT8_MAX)
        return not_understood;
    return (struct formula){{.base = TERM_ZERO, .index = a.term.base, .scale = factor},
                            a.constant * factor};
}

static struct formula fold(unsigned operation, int64_t a, int64_t b)
{
    switch (operation) {
    case OP_AND:
        return constant(a & b);
    case OP_OR:
        return constant(a | b);
    case OP_SHR:
        return constant((uint64_t)a >> (b & 63));
    case OP_EQ:
    case OP_NE:
        return constant((a == b) == (operation == OP_EQ));
    case OP_GE:
    case OP_LT:
        return constant((a >= b) == (operation == OP_GE));
    case OP_GT:
    case OP_LE:
        return constant((a > b) == (operation == OP_GT));
    default:
        return not_understood;
    }
}

static struct formula combine(unsigned operation, struct formula a, struct formula b)
{
    if (operation == OP_PLUS)
        return add(a, b);
    if (!is_constant(b))
        return not_understood;
    if (operation == OP_MINUS)
        return add(a, constant(-b.constant));
    if (operation == OP_MUL || operation == OP_SHL)
        return multiply(a, operation == OP_MUL ? b.constant : (uint64_t)1 << (b.constant & 63));
    return is_constant(a) ? fold(operation, (int64_t)a.constant, (int64_t)b.constant)
                          : not_understood;
}

static void push(struct machine *machine, struct formula formula)
{
    if (machine->depth == MOST_FORMULAS || formula.term.base == TERM_NOT_UNDERSTOOD)
        machine->failed = true;
    else
        machine->stack[machine->depth++] = formula;
}

static struct formula pop(struct machine *machine)
{
    machine->failed |= !machine->depth;
    return machine->depth ? machine->stack[--machine->depth] : not_understood;
}

static struct formula read_register(uint64_t number, struct cursor *cursor, uintptr_t code)
{
    uint64_t offset = (uint64_t)cursor_sleb(cursor);
    return number == ARCH_CODE_REGISTER
               ? constant(code + offset)
               : (struct formula){term_sum(term_register(number), 0), offset};
}

/* Takes an operation's operands off the stack, and returns what it puts there. */
static struct formula operate(struct machine *machine, unsigned operation, struct cursor *cursor,
                              uintptr_t code)
{
    switch (operation) {
    case OP_LIT0 ... OP_LIT31:
        return constant(operation - OP_LIT0);
    case OP_CONST1U ... OP_CONST8S: {
        unsigned size = 1U << (operation - OP_CONST1U) / 2;
        return constant(operation % 2 ? (uint64_t)cursor_signed(cursor, size)
                                      : cursor_unsigned(cursor, size));
    }
    case OP_CONSTU:
        return constant(cursor_uleb(cursor));
    case OP_CONSTS:
        return constant((uint64_t)cursor_sleb(cursor));
    case OP_BREG0 ... OP_BREG31:
        return read_register(operation - OP_BREG0, cursor, code);
    case OP_BREGX:
        return read_register(cursor_uleb(cursor), cursor, code);
    case OP_DUP:
        return machine->depth ? machine->stack[machine->depth - 1] : not_understood;
    case OP_DEREF:
        return (struct formula){term_load(to_term(pop(machine))), 0};
    case OP_PLUS_UCONST:
        return add(pop(machine), constant(cursor_uleb(cursor)));
    default: {
        struct formula second = pop(machine);
        return combine(operation, pop(machine), second);
    }
    }
}

struct unwind_term expression_reduce(struct cursor expression, uintptr_t code)
{
    struct machine machine = {.stack = {{.term.base = TERM_CFA}}, .depth = 1};
    while (cursor_has_more(&expression) && !machine.failed) {
        unsigned operation = cursor_unsigned(&expression, 1);
        if (operation == OP_DROP)
            pop(&machine);
        else if (operation != OP_NOP)
            push(&machine, operate(&machine, operation, &expression, code));
    }
    struct formula result = pop(&machine);
    return machine.failed ? not_understood.term : to_term(result);
}
