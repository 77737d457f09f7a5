/* x86-64, decoded by Zydis. Linking that would slow the start of every command, so it is loaded on
 * demand. A link is a 32-bit field, which gets its target less its own address. */
#include <Zydis/Zydis.h>
#include <dlfcn.h>

#include "cli/inside/instruction_set.h"

enum {
    FIELD_BYTES = 4,
    MODRM_OPERATION = 0x38,
    MODRM_JUMP = 0x20,
    REGISTER_RSP = 4,
    OPCODE_BRANCH = 0x80, /* after 0x0f, with the condition in its low bits */
};

/* Zydis 4 renamed these. Only it has this macro. */
#ifdef ZYDIS_MAX_OPERAND_COUNT_VISIBLE
#define DECODE_FUNCTION ZydisDecoderDecodeInstruction
#define DECODE_LEAD &decoder, NULL
#define WIDTH_64 ZYDIS_STACK_WIDTH_64
#else
#define DECODE_FUNCTION ZydisDecoderDecodeBuffer
#define DECODE_LEAD &decoder
#define WIDTH_64 ZYDIS_ADDRESS_WIDTH_64
#endif
#define QUOTED(name) #name
#define NAME_OF(macro) QUOTED(macro)

static ZydisDecoder decoder;
static __typeof__(DECODE_FUNCTION) *decode_instruction;

static const char *start(void)
{
    TEXT_LOCAL(name, 32);
    text_format(&name, "libZydis.so.%u.%u", (unsigned)ZYDIS_VERSION_MAJOR(ZYDIS_VERSION),
                (unsigned)ZYDIS_VERSION_MINOR(ZYDIS_VERSION));
    void *library = dlopen(name.bytes, RTLD_NOW);
    __typeof__(ZydisDecoderInit) *init;
    __typeof__(ZydisDecoderEnableMode) *enable;
    if (!library || !(init = dlsym(library, "ZydisDecoderInit")) ||
        !(enable = dlsym(library, "ZydisDecoderEnableMode")) ||
        !(decode_instruction = dlsym(library, NAME_OF(DECODE_FUNCTION))))
        return dlerror();
    init(&decoder, ZYDIS_MACHINE_MODE_LONG_64, WIDTH_64);
    enable(&decoder, ZYDIS_DECODER_MODE_MINIMAL, ZYAN_TRUE);
    return NULL;
}

static enum flow flow_of(const ZydisDecodedInstruction *decoded)
{
    switch (decoded->mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
        return FLOW_PADDING;
    case ZYDIS_MNEMONIC_ENDBR64:
        return FLOW_LANDING;
    case ZYDIS_MNEMONIC_JMP:
        return FLOW_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return FLOW_CALL;
    case ZYDIS_MNEMONIC_RET:
        return FLOW_RETURN;
    case ZYDIS_MNEMONIC_INT3:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return FLOW_TRAP;
    default:
        return decoded->raw.imm[0].is_relative ? FLOW_BRANCH : FLOW_ON;
    }
}

static bool is_plain_branch(const ZydisDecodedInstruction *decoded)
{
    bool is_long = decoded->opcode_map == ZYDIS_OPCODE_MAP_0F;
    return (decoded->opcode & 0xf0) == (is_long ? OPCODE_BRANCH : 0x70);
}

/* The moved form of a call pushes before it reads its operand. */
static bool reads_stack_pointer(const ZydisDecodedInstruction *decoded)
{
    bool has_sib = decoded->attributes & ZYDIS_ATTRIB_HAS_SIB;
    return (has_sib ? decoded->raw.sib.base : decoded->raw.modrm.rm) == REGISTER_RSP &&
           !decoded->raw.rex.B;
}

static void read_operands(struct instruction *instruction, const ZydisDecodedInstruction *decoded)
{
    uint64_t end = instruction->address + instruction->size;
    bool has_modrm = decoded->attributes & ZYDIS_ATTRIB_HAS_MODRM;
    instruction->operand_at = has_modrm ? decoded->raw.modrm.offset : 0;
    if (decoded->raw.imm[0].is_relative) {
        instruction->has_target = true;
        instruction->target = end + (uint64_t)decoded->raw.imm[0].value.s;
        instruction->target_at = decoded->raw.imm[0].offset;
    } else if (has_modrm && !decoded->raw.modrm.mod && decoded->raw.modrm.rm == 5) {
        instruction->has_target = true;
        instruction->target = end + (uint64_t)decoded->raw.disp.value;
        instruction->target_at = decoded->raw.disp.offset;
        instruction->is_unmovable = decoded->address_width != 64;
    } else if (decoded->raw.imm[0].size >= 32) {
        instruction->constant = decoded->raw.imm[0].value.u;
    } else if (decoded->raw.disp.size >= 32) {
        instruction->constant = (uint64_t)decoded->raw.disp.value;
    }
}

static bool decode(struct instruction *instruction, size_t available_bytes)
{
    ZydisDecodedInstruction decoded;
    if (ZYAN_FAILED(decode_instruction(DECODE_LEAD, instruction->bytes, available_bytes, &decoded)))
        return false;
    instruction->size = decoded.length;
    enum flow flow = instruction->flow = flow_of(&decoded);
    read_operands(instruction, &decoded);
    instruction->is_indirect =
        (flow == FLOW_JUMP || flow == FLOW_CALL) && !decoded.raw.imm[0].is_relative;
    instruction->pops_arguments = flow == FLOW_RETURN && decoded.raw.imm[0].value.u;
    /* A seccomp filter may go by the address of a system call. */
    instruction->is_unmovable |=
        decoded.mnemonic == ZYDIS_MNEMONIC_SYSCALL ||
        (flow == FLOW_BRANCH && !is_plain_branch(&decoded)) ||
        (flow == FLOW_CALL && instruction->is_indirect && reads_stack_pointer(&decoded));
    return true;
}

static void add_with_field(struct draft *draft, const uint8_t *opcode, size_t size, uint64_t target,
                           bool is_branch)
{
    draft_add(draft, opcode, size);
    draft_link(draft, draft->size, target, -FIELD_BYTES, is_branch);
    draft_add(draft, (uint8_t[FIELD_BYTES]){0}, FIELD_BYTES);
}

static void jump(struct draft *draft, uint64_t target)
{
    add_with_field(draft, (uint8_t[]){0xe9}, 1, target, true);
}

/* jmp *thunk(%rip): that word follows the code. */
static void jump_to_thunk(struct draft *draft)
{
    draft_add(draft, (uint8_t[]){0xff, 0x25, PLAN_CODE_BYTES - 6, 0, 0, 0}, 6);
}

static void copy(struct draft *draft, const struct instruction *instruction, const uint8_t *bytes)
{
    if (instruction->has_target)
        draft_link(draft, draft->size + instruction->target_at, instruction->target,
                   instruction->target_at - instruction->size, false);
    draft_add(draft, bytes, instruction->size);
}

/* The callee must find the return address that it always had: unwind tables and handlers go by
 * that. A real call first keeps the processor's prediction of later returns in step. */
static void move_call(struct draft *draft, const struct instruction *instruction)
{
    /* call 1f; int3; 1: addq $distance, (%rsp) */
    draft_add(draft, (uint8_t[]){0xe8, 1, 0, 0, 0}, 5);
    unsigned pushed = draft->size;
    draft->step |= PLAN_STEP_PUSHED;
    draft_add(draft, (uint8_t[]){0xcc, 0x48, 0x81, 0x04, 0x24}, 5);
    draft_link(draft, draft->size, instruction->address + instruction->size,
               (int)(draft->size - pushed), false);
    draft_add(draft, (uint8_t[FIELD_BYTES]){0}, FIELD_BYTES);
    if (!instruction->is_indirect) {
        add_with_field(draft, (uint8_t[]){0xe9}, 1, instruction->target, false);
        return;
    }
    uint8_t bytes[ZYDIS_MAX_INSTRUCTION_LENGTH] = {0};
    memcpy(bytes, instruction->bytes, instruction->size);
    bytes[instruction->operand_at] =
        (bytes[instruction->operand_at] & ~MODRM_OPERATION) | MODRM_JUMP;
    copy(draft, instruction, bytes);
}

static void move(struct draft *draft, const struct instruction *instruction)
{
    if (instruction->flow == FLOW_CALL) {
        move_call(draft, instruction);
    } else if (instruction->flow == FLOW_BRANCH) {
        uint8_t condition = instruction->bytes[instruction->target_at - 1] & 0x0f;
        add_with_field(draft, (uint8_t[]){0x0f, OPCODE_BRANCH | condition}, 2, instruction->target,
                       true);
    } else if (instruction_goes_to_target(instruction)) {
        jump(draft, instruction->target);
    } else {
        copy(draft, instruction, instruction->bytes);
    }
}

/* A table holds distances from its own start, or else addresses. */
static bool find_table(struct table_search *search, const struct instruction *instruction,
                       struct jump_table *table)
{
    if (instruction->has_target && instruction->flow == FLOW_ON)
        *table = (struct jump_table){instruction->target, instruction->target,
                                     .entry_bytes = sizeof(int32_t), .is_signed = true};
    else if (instruction->constant && search->is_at_fixed_address)
        *table = (struct jump_table){instruction->constant, .entry_bytes = sizeof(uint64_t)};
    else
        return false;
    return true;
}

const struct instruction_set x86_64_instructions = {
    .alignment = 1,
    .jump_bytes = 5,
    .has_plain_fields = true,
    .stack_register = 7,
    .call_bytes = 8,
    .start = start,
    .decode = decode,
    .find_table = find_table,
    .jump_to_thunk = jump_to_thunk,
    .move = move,
    .jump = jump,
};
