#include "cli/inside/references.h"

#include <dwarf.h>

/* A short branch reaches less far than this. */
enum { NEAR_BYTES = 256, MOST_TABLE_ENTRIES = 65536 };

struct search {
    struct code *code;
    uint64_t start, bytes; /* from the first chosen function to the last */
    /* A bit for each of those bytes, set for the first few of a chosen function. */
    uint8_t *watched;
};

/* Code that is decoded in one go: it begins with an instruction, and holds at most one function. */
struct stretch {
    const struct section *section;
    uint64_t start, end;
    struct body *body; /* that it is part of, or NULL */
};

static bool is_open(const struct body *body)
{
    return body->is_chosen && !body->refusal;
}

static bool is_watched(const struct search *search, uint64_t address)
{
    uint64_t offset = address - search->start;
    return offset < search->bytes && search->watched[offset / 8] >> offset % 8 & 1;
}

static uint64_t watched_end(const struct body *body)
{
    return body->limit - body->address < PLAN_MOVED_BYTES ? body->limit
                                                          : body->address + PLAN_MOVED_BYTES;
}

static void watch_chosen(struct search *search)
{
    struct code *code = search->code;
    LIST_EACH (const struct body, body, &code->bodies) {
        if (!is_open(body))
            continue;
        search->start = search->bytes ? search->start : body->address;
        search->bytes = watched_end(body) - search->start;
    }
    search->watched = pool_take(code->pool, search->bytes / 8 + 1);
    LIST_EACH (const struct body, body, &code->bodies) {
        for (uint64_t at = body->address; is_open(body) && at < watched_end(body); at++)
            search->watched[(at - search->start) / 8] |= 1 << (at - search->start) % 8;
    }
}

/* The last body that begins at or before `address`; among aliases, the chosen one. */
static struct body *body_before(const struct code *code, uint64_t address)
{
    struct body **bodies = (struct body **)code->bodies.items;
    size_t last = code_first_body_from(code, address + 1);
    for (size_t i = last; i && bodies[i - 1]->address == bodies[last - 1]->address; i--)
        if (bodies[i - 1]->is_chosen)
            return bodies[i - 1];
    return last ? bodies[last - 1] : NULL;
}

/* `jump_end` is the end of the instruction that jumps there, and 0 for any other reference. */
static void note(const struct search *search, uint64_t target, const struct body *from,
                 uint64_t jump_end)
{
    if (!is_watched(search, target))
        return;
    struct body *body = body_before(search->code, target);
    uint64_t offset = target - body->address;
    bool is_namesake = from && from != body && !strcmp(from->name, body->name);
    if (is_namesake && body->is_part && !from->is_part && !from->is_cold && !offset)
        body->head = from;
    bool is_own_jump = jump_end && (from == body || (is_namesake && from->is_cold));
    if (!offset && !is_own_jump)
        return;
    uint64_t end = jump_end && from == body ? jump_end - body->address : REACHED_FROM_AFAR;
    if (end > body->reached_from[offset])
        body->reached_from[offset] = end > PLAN_MOVED_BYTES ? REACHED_FROM_AFAR : (uint8_t)end;
}

static uint64_t read_entry(const struct jump_table *table, const uint8_t *bytes)
{
    uint64_t entry = 0, sign = (uint64_t)table->is_signed << (8 * table->entry_bytes - 1);
    memcpy(&entry, bytes, table->entry_bytes);
    return table->base + (((entry ^ sign) - sign) << table->shift);
}

/* Where a table's size is not known, it is read for as long as it leads into the function. */
static void follow_table(const struct search *search, const struct body *body,
                         const struct jump_table *table)
{
    const struct section *section = code_section_at(search->code, table->address);
    if (!section || section->is_code || table->address % table->entry_bytes)
        return;
    uint64_t offset = table->address - section->address;
    for (uint32_t left = table->entries ?: MOST_TABLE_ENTRIES;
         left && offset + table->entry_bytes <= section->size; left--) {
        uint64_t target = read_entry(table, section->bytes + offset);
        offset += table->entry_bytes;
        if (target - body->address < body->size) {
            note(search, target, body, UINT64_MAX);
            continue;
        }
        const struct body *other = body_before(search->code, target);
        if (target != body->address + body->size &&
            !(other && other->is_cold && target < other->limit))
            return;
    }
}

static bool is_computed_jump(const struct instruction *instruction)
{
    return instruction->flow == FLOW_JUMP && instruction->is_indirect && !instruction->has_target;
}

/* `blocks` is the function itself, or its cold ones. */
static void follow_tables(const struct search *search, struct body *body, const struct body *blocks)
{
    const struct code *code = search->code;
    const struct section *section = code_section_at(code, blocks->address);
    struct table_search tables = {.is_at_fixed_address = code->is_at_fixed_address};
    struct instruction instruction;
    struct jump_table table;
    for (uint64_t at = blocks->address;
         at - blocks->address < blocks->size && code_decode(code, section, at, &instruction);
         at += instruction.size) {
        body->has_indirect_jump |= is_computed_jump(&instruction);
        if (code->set->find_table(&tables, &instruction, &table))
            follow_table(search, body, &table);
    }
}

static void follow_all_tables(const struct search *search)
{
    LIST_EACH (struct body, body, &search->code->bodies) {
        if (is_open(body) && body->cold)
            follow_tables(search, body, body->cold);
        if (is_open(body) && body->has_indirect_jump)
            follow_tables(search, body, body);
    }
}

static void note_cold_blocks(const struct search *search, struct body *body,
                             const struct instruction *instruction)
{
    if (!instruction_goes_to_target(instruction) || instruction->flow == FLOW_CALL ||
        instruction->target - body->address < body->size)
        return;
    const struct body *other = body_before(search->code, instruction->target);
    if (other && other->is_cold)
        body->cold = other;
}

static void note_instruction(const struct search *search, const struct body *from,
                             const struct instruction *instruction)
{
    bool goes = instruction_goes_to_target(instruction);
    /* Without plain fields, what is not a branch gives a page, or a base for a table. */
    if (instruction->has_target && (goes || search->code->set->has_plain_fields))
        note(search, instruction->target, from,
             goes && instruction->flow != FLOW_CALL ? instruction->address + instruction->size : 0);
    if (search->code->is_at_fixed_address)
        note(search, instruction->constant, NULL, 0);
}

static void decode_stretch(const struct search *search, const struct stretch *stretch)
{
    struct body *body = stretch->body;
    struct instruction instruction;
    for (uint64_t at = stretch->start; at < stretch->end; at += instruction.size) {
        bool is_own = body && is_open(body) && at - body->address < body->size;
        if (!code_decode(search->code, stretch->section, at, &instruction)) {
            if (is_own)
                body->refusal = "some of its code cannot be decoded";
            instruction.size = (uint8_t)search->code->set->alignment;
            continue;
        }
        note_instruction(search, body, &instruction);
        if (!is_own)
            continue;
        if (instruction.pops_arguments)
            body->refusal = "it takes its arguments off the stack as it returns";
        body->has_indirect_jump |= is_computed_jump(&instruction);
        note_cold_blocks(search, body, &instruction);
    }
}

static bool is_near_chosen(const struct search *search, const struct stretch *stretch)
{
    uint64_t from = stretch->start > NEAR_BYTES ? stretch->start - NEAR_BYTES : 0;
    from = from > search->start ? from - search->start : 0;
    for (uint64_t at = from & -8;
         at < search->bytes && search->start + at < stretch->end + NEAR_BYTES; at += 8)
        if (search->watched[at / 8])
            return true;
    return false;
}

/* Tries every byte as the start of a field, which is many times quicker than decoding. */
static bool may_refer_from_afar(const struct search *search, const struct stretch *stretch)
{
    const uint8_t *bytes = stretch->section->bytes + (stretch->start - stretch->section->address);
    bool is_fixed = search->code->is_at_fixed_address;
    for (uint64_t end = stretch->start + sizeof(int32_t); end <= stretch->end; end++) {
        int32_t field;
        memcpy(&field, bytes++, sizeof field);
        if (is_watched(search, end + (uint64_t)(int64_t)field) ||
            (is_fixed && is_watched(search, (uint32_t)field)))
            return true;
    }
    return false;
}

static void search_stretch(const struct search *search, struct stretch stretch)
{
    struct body *body = body_before(search->code, stretch.start);
    if (body && stretch.start - body->address < body->size)
        stretch.body = body;
    if (!search->code->set->has_plain_fields || (stretch.body && is_open(body)) ||
        is_near_chosen(search, &stretch) || may_refer_from_afar(search, &stretch))
        decode_stretch(search, &stretch);
}

/* The sorted index of the unwind tables, which also knows the functions that have no symbol. */
struct index {
    uint64_t base;
    const uint8_t *next, *end;
};

static struct index open_index(const struct code *code)
{
    enum { HEADER_BYTES = 12 };
    static const uint8_t usual[] = {1, DW_EH_PE_pcrel | DW_EH_PE_sdata4, DW_EH_PE_udata4,
                                    DW_EH_PE_datarel | DW_EH_PE_sdata4};
    LIST_EACH (const struct section, section, &code->sections) {
        if (!strcmp(section->name, ".eh_frame_hdr") && section->size >= HEADER_BYTES &&
            !memcmp(section->bytes, usual, sizeof usual))
            return (struct index){section->address, section->bytes + HEADER_BYTES,
                                  section->bytes + section->size};
    }
    return (struct index){0};
}

static uint64_t next_in_index(struct index *index, uint64_t after)
{
    int32_t entry[2];
    for (; index->end - index->next >= (long)sizeof entry; index->next += sizeof entry) {
        memcpy(entry, index->next, sizeof entry);
        if (index->base + (uint64_t)(int64_t)entry[0] > after)
            return index->base + (uint64_t)(int64_t)entry[0];
    }
    return UINT64_MAX;
}

static void search_code(const struct search *search, const struct section *section)
{
    const struct list *bodies = &search->code->bodies;
    struct index index = open_index(search->code);
    uint64_t section_end = section->address + section->size;
    for (uint64_t start = section->address, end; start < section_end; start = end) {
        size_t next = code_first_body_from(search->code, start + 1);
        end = next_in_index(&index, start);
        struct body *body = body_before(search->code, start);
        if (body && body->address == start && end < body->limit)
            body->limit = end;
        if (next < bodies->count && ((struct body *)bodies->items[next])->address < end)
            end = ((struct body *)bodies->items[next])->address;
        end = end < section_end ? end : section_end;
        search_stretch(search, (struct stretch){section, start, end, NULL});
    }
}

/* Other sections list addresses for tools, such as those of the calls to mcount. */
static bool has_program_data(const struct section *section)
{
    return section && (!strncmp(section->name, ".data", 5) || !strcmp(section->name, ".rodata") ||
                       !strcmp(section->name, ".got"));
}

/* Labels whose address is taken: in a relocation's addend, or in the data itself. */
static void search_data(const struct search *search, const struct section *section)
{
    bool relocates = section->type == SHT_RELA;
    if (!relocates &&
        (section->type != SHT_PROGBITS || !strncmp(section->name, ".eh_frame", 9) ||
         !strcmp(section->name, "__patchable_function_entries") ||
         (!search->code->is_at_fixed_address && strncmp(section->name, ".data", 5) != 0)))
        return;
    uint64_t word;
    size_t first = relocates ? offsetof(Elf64_Rela, r_addend) : -section->address % sizeof word;
    for (size_t at = first; at + sizeof word <= section->size;
         at += relocates ? sizeof(Elf64_Rela) : sizeof word) {
        memcpy(&word, section->bytes + at, sizeof word);
        if (!is_watched(search, word))
            continue;
        const struct section *holder = section;
        if (relocates) {
            uint64_t place;
            memcpy(&place, section->bytes + at - first, sizeof place);
            holder = code_section_at(search->code, place);
        }
        if (has_program_data(holder) || body_before(search->code, word)->has_indirect_jump)
            note(search, word, NULL, 0);
    }
}

void references_find(struct code *code)
{
    struct search search = {.code = code};
    watch_chosen(&search);
    if (!search.bytes)
        return;
    LIST_EACH (const struct section, section, &code->sections) {
        if (section->is_code)
            search_code(&search, section);
    }
    follow_all_tables(&search);
    /* Another module may enter there. */
    LIST_EACH (const uint64_t, label, &code->labels)
        note(&search, *label, NULL, 0);
    LIST_EACH (const struct section, section, &code->sections) {
        if (!section->is_code)
            search_data(&search, section);
    }
}
