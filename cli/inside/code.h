/* One module's code and functions, read from its file and its separate debug file. */
#ifndef CPROF_CLI_INSIDE_CODE_H
#define CPROF_CLI_INSIDE_CODE_H

#include "cli/inside/instruction_set.h"
#include "cli/model/binary.h"

/* In body.reached_from: from another function, from data, or from too far into this one. */
enum { REACHED_FROM_AFAR = UINT8_MAX };

/* The code that one symbol names. A function may have several: clones, parts and aliases. */
struct body {
    uint64_t address, size;
    uint64_t limit; /* where the next function begins, or the section ends */
    const char *symbol;
    const char *name; /* the symbol without what the compiler added to it */
    uint8_t rank;     /* among aliases, the lowest names the function */
    bool is_cold;     /* the rarely used blocks of a function, which nothing calls */
    bool is_part;     /* all but its first tests, as a function of its own */
    bool is_exported, has_own_convention;

    bool is_chosen;
    bool is_spelt_out;   /* a pattern without wildcards chose it */
    const char *refusal; /* why it is left alone, or NULL */

    /* Set by references_find(), for those that are chosen. */
    const struct body *head; /* of a part: the namesake that goes on in it */
    const struct body *cold; /* the rarely used blocks that it jumps to */
    /* For each of its first bytes: the end of the last instruction of its own that jumps there. */
    uint8_t reached_from[PLAN_MOVED_BYTES];
    bool has_indirect_jump;
};

struct section {
    uint64_t address, size;
    const uint8_t *bytes;
    const char *name;
    uint32_t type;
    bool is_code;
};

struct code {
    struct pool *pool;
    const char *name; /* the module's, without folders */
    struct binary binary;
    Elf *elf;
    const struct instruction_set *set; /* NULL for another processor */
    bool is_at_fixed_address, has_symbol_table;
    const char *refusal;  /* why all of it is left alone, or NULL */
    struct list sections; /* those that are loaded from the file */
    struct list bodies;   /* by address, then rank */
    struct list labels;   /* the addresses of global symbols that have no type */
    Dwarf_CFI *unwind_tables;
};

/* `code` must not move. Returns what is wrong with the file, or NULL; close it either way. */
const char *code_open(struct code *code, struct pool *pool, const char *path, const char *name);
void code_close(struct code *code);

const struct section *code_section_at(const struct code *code, uint64_t address);

/* The index of the first body that begins at or after `address`. */
size_t code_first_body_from(const struct code *code, uint64_t address);

bool code_decode(const struct code *code, const struct section *section, uint64_t address,
                 struct instruction *instruction);

/* Returns why the unwind tables do not show a function that has just been called, or NULL. */
const char *code_check_entry(struct code *code, uint64_t address);

/* Whether any body is chosen and not refused. */
bool code_has_candidate(const struct code *code);

/* Appends its readable name, with the suffix that tells it from the function's other bodies. */
void code_name_body(const struct body *body, struct text *out);

#endif
