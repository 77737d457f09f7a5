#include "cli/inside/code.h"

#include <dwarf.h>
#include <errno.h>
#include <stdlib.h>

#include "common/base/demangle.h"
#include "common/base/nanoseconds.h"

/* Each of a function's OpenMP regions is chosen by itself. */
static size_t source_name_bytes(const char *symbol)
{
    static const char region[] = "._omp_fn.";
    size_t size = demangle_stem_bytes(symbol);
    if (!strncmp(symbol + size, region, strlen(region)))
        size += strlen(region) + strcspn(symbol + size + strlen(region), ".@");
    return size;
}

static void read_sections(struct code *code)
{
    size_t names = 0, file_bytes = 0;
    const char *file = elf_rawfile(code->elf, &file_bytes);
    elf_getshdrstrndx(code->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(code->elf, at)) && gelf_getshdr(at, &header);) {
        const char *name = elf_strptr(code->elf, names, header.sh_name) ?: "";
        if (!strcmp(name, ".go.buildinfo") || !strcmp(name, ".gopclntab"))
            code->refusal = "Go moves its stacks, and must know every return address on them";
        if (!(header.sh_flags & SHF_ALLOC) || header.sh_type == SHT_NOBITS ||
            header.sh_offset > file_bytes || header.sh_size > file_bytes - header.sh_offset)
            continue;
        *(struct section *)list_add_new(&code->sections, code->pool, sizeof(struct section)) =
            (struct section){header.sh_addr, header.sh_size, (uint8_t *)file + header.sh_offset,
                             name,           header.sh_type, header.sh_flags & SHF_EXECINSTR};
    }
}

static void add_body(struct code *code, const char *symbol, const GElf_Sym *entry, uint64_t address)
{
    const struct section *section = code_section_at(code, address);
    if (!section || !section->is_code)
        return;
    size_t size = source_name_bytes(symbol);
    bool is_local = GELF_ST_BIND(entry->st_info) == STB_LOCAL;
    *(struct body *)list_add_new(&code->bodies, code->pool, sizeof(struct body)) = (struct body){
        .address = address,
        .size = entry->st_size,
        .limit = section->address + section->size,
        .symbol = symbol,
        .name = symbol[size] ? memcpy(pool_take(code->pool, size + 1), symbol, size) : symbol,
        .rank =
            (uint8_t)(8 * !entry->st_size + 4 * !!symbol[size] + 2 * is_local + (*symbol == '_')),
        .is_cold = strstr(symbol + size, ".cold") || strstr(symbol + size, ".__part"),
        .is_part = strstr(symbol + size, ".part"),
        .is_exported = !is_local,
        .has_own_convention =
            code->set == &aarch64_instructions && entry->st_other & STO_AARCH64_VARIANT_PCS,
    };
}

static bool precedes(const void *left, const void *right, const void *context)
{
    (void)context;
    const struct body *a = left, *b = right;
    return a->address != b->address ? a->address < b->address : a->rank < b->rank;
}

static void read_bodies(struct code *code)
{
    Dwfl_Module *module = code->binary.module;
    for (int i = 1, count = dwfl_module_getsymtab(module); i < count; i++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *symbol = dwfl_module_getsym_info(module, i, &entry, &address, NULL, NULL, NULL);
        if (!symbol)
            continue;
        code->has_symbol_table |= GELF_ST_TYPE(entry.st_info) == STT_FILE;
        if (!strcmp(symbol, "caml_frametable"))
            code->refusal = "OCaml's collector must know every return address on the stack";
        if (GELF_ST_TYPE(entry.st_info) == STT_FUNC && entry.st_shndx != SHN_UNDEF)
            add_body(code, symbol, &entry, address);
        if (GELF_ST_TYPE(entry.st_info) == STT_NOTYPE && GELF_ST_BIND(entry.st_info) != STB_LOCAL)
            *(uint64_t *)list_add_new(&code->labels, code->pool, sizeof(uint64_t)) = address;
    }
    list_sort(&code->bodies, code->pool, precedes, NULL);
    struct body **bodies = (struct body **)code->bodies.items;
    for (size_t i = code->bodies.count; i-- > 1;) {
        uint64_t next =
            bodies[i]->address > bodies[i - 1]->address ? bodies[i]->address : bodies[i]->limit;
        if (next < bodies[i - 1]->limit)
            bodies[i - 1]->limit = next;
    }
}

const char *code_open(struct code *code, struct pool *pool, const char *path, const char *name)
{
    *code = (struct code){.pool = pool, .name = name};
    struct stat status;
    if (stat(path, &status))
        return strerror(errno);
    binary_open(&code->binary,
                &(struct module){.path = path,
                                 .file_bytes = (uint64_t)status.st_size,
                                 .mtime_ns = nanoseconds_of(status.st_mtim)},
                false);
    GElf_Ehdr header;
    if (!code->binary.module ||
        !(code->elf = dwfl_module_getelf(code->binary.module, &(Dwarf_Addr){0})) ||
        gelf_getclass(code->elf) != ELFCLASS64 || !gelf_getehdr(code->elf, &header))
        return "it cannot be read as a 64-bit ELF file";
    code->is_at_fixed_address = header.e_type == ET_EXEC;
    code->set = header.e_machine == EM_X86_64    ? &x86_64_instructions
                : header.e_machine == EM_AARCH64 ? &aarch64_instructions
                                                 : NULL;
    if (!code->set)
        return "its code is for neither x86-64 nor aarch64";
    read_sections(code);
    read_bodies(code);
    code->unwind_tables = dwfl_module_eh_cfi(code->binary.module, &(Dwarf_Addr){0});
    return NULL;
}

void code_close(struct code *code)
{
    binary_close(&code->binary);
}

const struct section *code_section_at(const struct code *code, uint64_t address)
{
    LIST_EACH (const struct section, section, &code->sections) {
        if (address - section->address < section->size)
            return section;
    }
    return NULL;
}

size_t code_first_body_from(const struct code *code, uint64_t address)
{
    size_t low = 0, high = code->bodies.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (((const struct body *)code->bodies.items[middle])->address < address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool code_decode(const struct code *code, const struct section *section, uint64_t address,
                 struct instruction *instruction)
{
    uint64_t offset = address - section->address;
    if (offset >= section->size)
        return false;
    *instruction = (struct instruction){.address = address, .bytes = section->bytes + offset};
    return code->set->decode(instruction, section->size - offset);
}

static bool shows_fresh_call(const struct code *code, Dwarf_Frame *frame)
{
    bool is_signal;
    Dwarf_Op *rule, room[3];
    size_t count;
    int column = dwarf_frame_info(frame, NULL, NULL, &is_signal);
    if (column < 0 || is_signal || dwarf_frame_cfa(frame, &rule, &count) || count != 1 ||
        rule->atom != DW_OP_bregx || rule->number != code->set->stack_register ||
        rule->number2 != code->set->call_bytes)
        return false;
    /* No operations, in the room that was offered, is how libdw says "undefined". */
    return !dwarf_frame_register(frame, column, room, &rule, &count) && (count || rule != room);
}

static Dwarf_Frame *rules_at(struct code *code, uint64_t address)
{
    Dwarf_Frame *frame;
    if (!dwarf_cfi_addrframe(code->unwind_tables, address, &frame))
        return frame;
    Dwarf_Addr bias = 0;
    Dwarf_CFI *debug_tables = dwfl_module_dwarf_cfi(code->binary.module, &bias);
    return dwarf_cfi_addrframe(debug_tables, address - bias, &frame) ? NULL : frame;
}

/* gcc's rules for aarch64 begin after the nops of -fpatchable-function-entry. */
static Dwarf_Frame *rules_at_entry(struct code *code, uint64_t address)
{
    const struct section *section = code_section_at(code, address);
    struct instruction instruction;
    Dwarf_Frame *frame;
    while (!(frame = rules_at(code, address)) && section &&
           code_decode(code, section, address, &instruction) &&
           (instruction.flow == FLOW_PADDING || instruction.flow == FLOW_LANDING))
        address += instruction.size;
    return frame;
}

const char *code_check_entry(struct code *code, uint64_t address)
{
    Dwarf_Frame *frame = rules_at_entry(code, address);
    if (!frame)
        return "it has no unwind rules to show how it is called; build it with -g or with "
               "-fasynchronous-unwind-tables";
    bool is_called = shows_fresh_call(code, frame);
    free(frame);
    return is_called ? NULL : "its unwind rules show that it is not entered by a call";
}

bool code_has_candidate(const struct code *code)
{
    LIST_EACH (const struct body, body, &code->bodies) {
        if (body->is_chosen && !body->refusal)
            return true;
    }
    return false;
}

void code_name_body(const struct body *body, struct text *out)
{
    if (!demangle(body->name, DEMANGLE_FULL, out))
        text_add(out, body->name);
    text_add(out, body->symbol + strlen(body->name));
}
