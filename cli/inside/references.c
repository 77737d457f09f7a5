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

/* A jump table holds addresses, or distances from its own start. Its size is not known, so it is
 * read for as long as it leads into code. */
static void follow_table(const struct search *search, const struct body *body, uint64_t table,
                         size_t entry_bytes)
{
    const struct section *section = code_section_at(search->code, table);
    if (!section || section->is_code || table % entry_bytes)
        return;
    uint64_t offset = table - section->address;
    for (int i = 0; i < MOST_TABLE_ENTRIES && offset + entry_bytes <= section->size; i++) {
        int32_t distance;
        uint64_t target = 0;
        memcpy(&distance, section->bytes + offset, sizeof distance);
        memcpy(&target, section->bytes + offset, entry_bytes);
        target = entry_bytes == sizeof distance ? table + (uint64_t)(int64_t)distance : target;
        offset += entry_bytes;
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

static void follow_tables(const struct search *search, const struct stretch *stretch)
{
    struct instruction instruction;
    for (uint64_t at = stretch->start;
         at < stretch->end && code_decode(search->code, stretch->section, at, &instruction);
         at += instruction.size) {
        if (instruction.has_target && instruction.flow == FLOW_ON)
            follow_table(search, stretch->body, instruction.target, sizeof(int32_t));
        else if (instruction.constant && search->code->is_at_fixed_address)
            follow_table(search, stretch->body, instruction.constant, sizeof(uint64_t));
    }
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
    bool has_table = false;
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
        if (is_own && instruction.pops_arguments)
            body->refusal = "it takes its arguments off the stack as it returns";
        has_table |= is_own && instruction.flow == FLOW_JUMP && instruction.is_indirect &&
                     !instruction.has_target;
    }
    if (has_table) {
        body->has_indirect_jump = true;
        follow_tables(search, stretch);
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
        /* Only a computed jump can use a label; in other functions the word is a coincidence. */
        if (body_before(search->code, word)->has_indirect_jump)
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
    LIST_EACH (const struct section, section, &code->sections) {
        if (!section->is_code)
            search_data(&search, section);
    }
}
