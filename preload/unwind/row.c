/* The call frame instructions of DWARF 5, sections 6.4.2 and 7.24. */
#include "preload/unwind/row.h"

#include <string.h>

#include "preload/unwind/expression.h"

enum instruction {
    CFA_NOP,
    CFA_SET_LOC,
    CFA_ADVANCE_LOC1,
    CFA_ADVANCE_LOC2,
    CFA_ADVANCE_LOC4,
    CFA_OFFSET_EXTENDED,
    CFA_RESTORE_EXTENDED,
    CFA_UNDEFINED,
    CFA_SAME_VALUE,
    CFA_REGISTER,
    CFA_REMEMBER_STATE,
    CFA_RESTORE_STATE,
    CFA_DEF_CFA,
    CFA_DEF_CFA_REGISTER,
    CFA_DEF_CFA_OFFSET,
    CFA_DEF_CFA_EXPRESSION,
    CFA_EXPRESSION,
    CFA_OFFSET_EXTENDED_SF,
    CFA_DEF_CFA_SF,
    CFA_DEF_CFA_OFFSET_SF,
    CFA_VAL_OFFSET,
    CFA_VAL_OFFSET_SF,
    CFA_VAL_EXPRESSION,
    CFA_NEGATE_RA_STATE_WITH_PC = 0x2c,
    CFA_NEGATE_RA_STATE,
    CFA_GNU_ARGS_SIZE,
    /* These three have an operand in their low bits. */
    CFA_ADVANCE_LOC = 0x40,
    CFA_OFFSET = 0x80,
    CFA_RESTORE = 0xc0,
    CFA_OPERAND = 0x3f,
};

enum { MOST_REMEMBERED = 4 };

struct state {
    struct row row;
    /* The last CFA of this form. Hand-written code goes back to it after an expression by giving
     * only one half anew. */
    uint64_t cfa_register;
    int64_t cfa_offset;
};

struct run {
    const struct table_entry *entry;
    struct cursor program;
    uintptr_t location, code;
    struct state now, remembered[MOST_REMEMBERED];
    unsigned depth;
    struct row initial;
};

static int64_t read_offset(struct run *run, bool is_signed)
{
    uint64_t units = is_signed ? (uint64_t)cursor_sleb(&run->program) : cursor_uleb(&run->program);
    return (int64_t)(units * (uint64_t)run->entry->data_unit);
}

static struct unwind_term read_expression(struct run *run)
{
    return expression_reduce(cursor_take(&run->program, cursor_uleb(&run->program)), run->code);
}

static struct unwind_term read_term(struct run *run, unsigned instruction, uint64_t column)
{
    switch (instruction) {
    case CFA_OFFSET_EXTENDED:
    case CFA_OFFSET_EXTENDED_SF:
        return term_load(term_sum(TERM_CFA, read_offset(run, instruction != CFA_OFFSET_EXTENDED)));
    case CFA_VAL_OFFSET:
    case CFA_VAL_OFFSET_SF:
        return term_sum(TERM_CFA, read_offset(run, instruction != CFA_VAL_OFFSET));
    case CFA_RESTORE_EXTENDED:
        return run->initial.registers[column < ARCH_REGISTERS ? column : 0];
    case CFA_UNDEFINED:
        return term_sum(TERM_UNDEFINED, 0);
    case CFA_SAME_VALUE:
        return term_sum(column, 0);
    case CFA_REGISTER:
        return term_sum(term_register(cursor_uleb(&run->program)), 0);
    case CFA_EXPRESSION:
        return term_load(read_expression(run));
    case CFA_VAL_EXPRESSION:
        return read_expression(run);
    default:
        return term_sum(TERM_NOT_UNDERSTOOD, (int64_t)cursor_fail(&run->program));
    }
}

/* Vector registers have rules too, which are read and dropped. */
static void set_register(struct run *run, unsigned instruction, uint64_t column)
{
    struct unwind_term term = read_term(run, instruction, column);
    if (column < ARCH_REGISTERS)
        run->now.row.registers[column] = term;
}

static void set_cfa(struct run *run, unsigned instruction)
{
    struct state *now = &run->now;
    if (instruction != CFA_DEF_CFA_OFFSET && instruction != CFA_DEF_CFA_OFFSET_SF)
        now->cfa_register = term_register(cursor_uleb(&run->program));
    if (instruction == CFA_DEF_CFA_SF || instruction == CFA_DEF_CFA_OFFSET_SF)
        now->cfa_offset = read_offset(run, true);
    else if (instruction != CFA_DEF_CFA_REGISTER)
        now->cfa_offset = (int64_t)cursor_uleb(&run->program);
    now->row.cfa = term_sum(now->cfa_register, now->cfa_offset);
}

static void keep_state(struct run *run, bool remember)
{
    if (run->depth == (remember ? MOST_REMEMBERED : 0))
        cursor_fail(&run->program);
    else if (remember)
        run->remembered[run->depth++] = run->now;
    else
        run->now = run->remembered[--run->depth];
}

static void execute(struct run *run, unsigned instruction)
{
    struct cursor *program = &run->program;
    switch (instruction) {
    case CFA_ADVANCE_LOC ... CFA_ADVANCE_LOC | CFA_OPERAND:
        run->location += (instruction & CFA_OPERAND) * run->entry->code_unit;
        break;
    case CFA_ADVANCE_LOC1 ... CFA_ADVANCE_LOC4:
        run->location += cursor_unsigned(program, 1U << (instruction - CFA_ADVANCE_LOC1)) *
                         run->entry->code_unit;
        break;
    case CFA_SET_LOC:
        run->location = cursor_pointer(program, run->entry->pointer_encoding);
        break;
    case CFA_OFFSET ... CFA_RESTORE | CFA_OPERAND:
        set_register(run, instruction < CFA_RESTORE ? CFA_OFFSET_EXTENDED : CFA_RESTORE_EXTENDED,
                     instruction & CFA_OPERAND);
        break;
    case CFA_DEF_CFA ... CFA_DEF_CFA_OFFSET:
    case CFA_DEF_CFA_SF ... CFA_DEF_CFA_OFFSET_SF:
        set_cfa(run, instruction);
        break;
    case CFA_DEF_CFA_EXPRESSION:
        run->now.row.cfa = read_expression(run);
        break;
    case CFA_REMEMBER_STATE:
    case CFA_RESTORE_STATE:
        keep_state(run, instruction == CFA_REMEMBER_STATE);
        break;
    case CFA_GNU_ARGS_SIZE:
        cursor_uleb(program);
        break;
    /* A walk strips every return address, signed or not. */
    case CFA_NEGATE_RA_STATE_WITH_PC:
    case CFA_NEGATE_RA_STATE:
    case CFA_NOP:
        break;
    default:
        set_register(run, instruction, cursor_uleb(program));
    }
}

static void run_program(struct run *run, struct cursor program, uintptr_t address)
{
    run->program = program;
    while (cursor_has_more(&run->program) && run->location <= address)
        execute(run, cursor_unsigned(&run->program, 1));
}

void row_at_entry(struct row *row)
{
    memset(row, 0, sizeof *row);
    for (unsigned number = 0; number < ARCH_REGISTERS; number++)
        row->registers[number].base = (uint8_t)number;
    row->cfa = term_sum(ARCH_STACK_REGISTER, ARCH_CALL_BYTES);
    row->registers[ARCH_STACK_REGISTER] = term_sum(TERM_CFA, 0);
    if (ARCH_CALL_BYTES > 0)
        row->registers[ARCH_RETURN_COLUMN] = term_load(term_sum(TERM_CFA, -ARCH_CALL_BYTES));
}

bool row_find(const struct table_entry *entry, uintptr_t address, uintptr_t code, struct row *row)
{
    struct run run;
    run.entry = entry;
    run.location = entry->start;
    run.code = code;
    run.depth = 0;
    row_at_entry(&run.initial);
    row_at_entry(&run.now.row);
    run.now.cfa_register = ARCH_STACK_REGISTER;
    run.now.cfa_offset = ARCH_CALL_BYTES;
    run_program(&run, entry->common_program, address);
    run.initial = run.now.row;
    run_program(&run, entry->program, address);
    *row = run.now.row;
    return !run.program.source->failed;
}
