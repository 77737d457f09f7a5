#include "cli/model/symbols.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/model/binary.h"
#include "cli/model/debug/imports.h"
#include "cli/model/debug/inlines.h"
#include "cli/model/debug/perf_map.h"
#include "cli/model/debug/symbol_index.h"
#include "cli/model/heap_pool.h"

struct index {
    struct module identity; /* the key, with a path of our own */
    struct binary binary;
    bool opened, has_read_dwarf;
    struct symbol_index symbols;
    struct inlines inlines;
    struct imports imports;
};

struct symbols {
    struct pool pool;
    struct names paths;
    struct map indexes;
    enum symbols_effort effort;
};

/* What one report's resolver needs. */
struct attachment {
    struct symbols *symbols;
    struct report *report;
    struct perf_maps perf_maps;
};

struct symbols *symbols_create(enum symbols_effort effort)
{
    /* libdwfl has no other switch for the network. */
    if (effort != SYMBOLS_FULL)
        unsetenv("DEBUGINFOD_URLS");
    else if (isatty(STDERR_FILENO))
        setenv("DEBUGINFOD_PROGRESS", "1", 0);
    struct pool pool = heap_pool();
    struct symbols *symbols = pool_take(&pool, sizeof *symbols);
    *symbols = (struct symbols){pool, {.pool = &symbols->pool}, .effort = effort};
    return symbols;
}

void symbols_destroy(struct symbols *symbols)
{
    if (!symbols)
        return;
    LIST_EACH (struct index, index, &symbols->indexes.entries)
        binary_close(&index->binary);
    struct pool pool = symbols->pool;
    heap_pool_free(&pool);
}

static struct index *index_of(struct symbols *symbols, const struct module *module)
{
    struct module key = *module;
    key.path = names_string(&symbols->paths, module->path);
    struct index *index = map_get(&symbols->indexes, &symbols->pool, &key,
                                  offsetof(struct module, name), sizeof *index);
    if (index->opened)
        return index;
    index->opened = true;
    binary_open(&index->binary, module, symbols->effort == SYMBOLS_QUICK);
    symbol_index_start(&index->symbols, &symbols->pool, index->binary.module);
    return index;
}

/* System headers wrap calls in inline functions (_FORTIFY_SOURCE, std::mutex::lock). The user's
 * question is who called those. */
static bool is_system_header(const char *file)
{
    return file && (strstr(file, "/usr/include/") || strstr(file, "/include/c++/") ||
                    !strncmp(file, "/rustc/", strlen("/rustc/")));
}

/* Functions alone are named from symbols, so a module's DWARF may never be needed. */
static const struct source_frame *frames_at(struct index *index, struct names *names,
                                            uint64_t address, const char *function)
{
    const struct attachment *attachment = names->resolver_context;
    if (!index->has_read_dwarf) {
        index->has_read_dwarf = true;
        binary_read_dwarf(&index->binary);
        inlines_start(&index->inlines, &attachment->symbols->pool, index->binary.dwarf,
                      index->binary.is_quick);
    }
    return inlines_at(&index->inlines, names, address - index->binary.bias, function);
}

static const char *callee_at(struct index *index, struct names *names, uint64_t return_address)
{
    const struct attachment *attachment = names->resolver_context;
    Dwarf_Addr bias;
    if (!index->imports.is_read && index->binary.module)
        imports_read(&index->imports, &attachment->symbols->pool,
                     dwfl_module_getelf(index->binary.module, &bias));
    return names_string(names, imports_callee(&index->imports, return_address));
}

static bool is_in_plt(const struct index *index, Dwarf_Addr address)
{
    Dwarf_Addr bias;
    Elf *elf = index->binary.module ? dwfl_module_getelf(index->binary.module, &bias) : NULL;
    size_t strings;
    GElf_Shdr header;
    if (!elf || elf_getshdrstrndx(elf, &strings))
        return false;
    for (Elf_Scn *at = NULL; (at = elf_nextscn(elf, at)) && gelf_getshdr(at, &header);) {
        if (header.sh_flags & SHF_EXECINSTR && address - bias - header.sh_addr < header.sh_size) {
            const char *name = elf_strptr(elf, strings, header.sh_name);
            return name && !strncmp(name, ".plt", strlen(".plt"));
        }
    }
    return false;
}

/* A return address may already belong to the next line or function, so look just before it. */
static void name_code(struct index *index, struct names *names, struct place *place)
{
    uint64_t address = place->address - 1, offset;
    const char *symbol = symbol_index_find(&index->symbols, address, &offset);
    if (symbol)
        names_set_symbol(names, place, symbol, 0);
    else if (is_in_plt(index, address))
        place->name = names_string(names, "(PLT)");
    if (place->is_entry)
        return;
    place->callee = callee_at(index, names, place->address);
    const struct source_frame *frame = frames_at(index, names, address, place->name);
    if (!frame)
        return;
    place->frames = frame;
    while (frame->outer && is_system_header(frame->file))
        frame = frame->outer;
    place->name = frame->name;
    place->source = names_frame_source(names, frame);
}

static void name_data(struct index *index, struct names *names, struct place *place)
{
    uint64_t offset;
    const char *symbol = symbol_index_find(&index->symbols, place->address, &offset);
    if (symbol)
        names_set_symbol(names, place, symbol, offset);
}

/* A line is missed only where the question asks for lines. A file that has changed is a gap. */
static void explain_missing(const struct attachment *attachment, struct names *names,
                            const struct place *place)
{
    const struct index *index = place->module->symbols;
    bool wants_line = attachment->report->request.by & (BY_SITE | BY_STACK) && !place->is_entry;
    if (!index->binary.module || place->is_data)
        return;
    if (wants_line && index->inlines.lacks_split_unit)
        names_note_missing(names, place->module->name,
                           "inlined functions need its .dwo files, or its .dwp file and "
                           "elfutils 0.191");
    else if (binary_lacks_dwarf(&index->binary) && (!place->name || (wants_line && !place->source)))
        names_note_missing(names, place->module->name, binary_remedy(&index->binary, names));
}

static void resolve_in_module(struct attachment *attachment, struct names *names,
                              struct place *place)
{
    struct module *module = place->module;
    if (!module->symbols) {
        const struct index *index = module->symbols = index_of(attachment->symbols, module);
        /* Builds delete programs all the time, which matters only to a question about sites. */
        if (index->binary.changed ||
            (index->binary.missing && attachment->report->request.by & BY_SITE))
            report_gap(
                attachment->report, "changed-binary", module->path,
                "it has changed or gone since the run, so its addresses are not looked up in it",
                1);
    }
    (place->is_data ? name_data : name_code)(module->symbols, names, place);
    explain_missing(attachment, names, place);
}

static void resolve(struct names *names, struct place *place)
{
    struct attachment *attachment = names->resolver_context;
    if (place->module)
        resolve_in_module(attachment, names, place);
    else if (!place->name && !place->is_data && place->address)
        perf_maps_resolve(&attachment->perf_maps, names, place);
}

static void add_process(struct names *names, const struct code_owner *process)
{
    struct attachment *attachment = names->resolver_context;
    perf_maps_add_process(&attachment->perf_maps, names, process);
}

void symbols_attach(struct symbols *symbols, struct report *report)
{
    struct attachment *attachment = pool_take(report->pool, sizeof *attachment);
    *attachment = (struct attachment){symbols, .report = report};
    report->names.resolver = resolve;
    report->names.on_process = add_process;
    report->names.resolver_context = attachment;
}
