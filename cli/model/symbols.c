#include "cli/model/symbols.h"

#include <dwarf.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "cli/model/binary.h"
#include "cli/model/heap_pool.h"

/* A function, a variable or a stretch of a compilation unit's code. */
struct extent {
    uint64_t start, size;
    const char *name;
    Dwarf_Off unit;
};

struct index {
    struct module identity; /* the key, with a path of our own */
    struct binary binary;
    bool opened;
    struct list symbols, units; /* struct extent, ascending */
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
};

struct symbols *symbols_create(enum symbols_effort effort)
{
    /* libdwfl has no other switch for the network. */
    if (effort != SYMBOLS_FULL)
        unsetenv("DEBUGINFOD_URLS");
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

static void add_extent(struct list *list, struct pool *pool, struct extent extent)
{
    *(struct extent *)list_add_new(list, pool, sizeof extent) = extent;
}

/* dwfl_module_addrinfo() reads the whole table for each address, so sort it once. */
static void add_symbols(struct index *index, struct pool *pool)
{
    Dwfl_Module *module = index->binary.module;
    for (int i = 1, count = module ? dwfl_module_getsymtab(module) : 0; i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && symbol.st_size && symbol.st_shndx != SHN_UNDEF &&
            GELF_ST_TYPE(symbol.st_info) != STT_TLS)
            add_extent(&index->symbols, pool, (struct extent){start, symbol.st_size, .name = name});
    }
}

/* clang writes no .debug_aranges, which dwfl_module_addrdie() needs, so ask the units. */
static void add_units(struct index *index, struct pool *pool)
{
    Dwarf_Die unit;
    Dwarf_Addr base, start, end;
    for (Dwarf_CU *cu = NULL; index->binary.dwarf && !dwarf_get_units(index->binary.dwarf, cu, &cu,
                                                                      NULL, NULL, &unit, NULL);) {
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &start, &end)) > 0;) {
            if (start && start < end)
                add_extent(&index->units, pool,
                           (struct extent){start, end - start, .unit = dwarf_dieoffset(&unit)});
        }
    }
}

/* Of several names for one address, the plainest comes last, where a search ends. */
static bool starts_lower(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct extent *left = a, *right = b;
    if (left->start != right->start || !left->name)
        return left->start < right->start;
    return strspn(left->name, "_") > strspn(right->name, "_");
}

static const struct extent *find_extent(const struct list *extents, uint64_t address)
{
    size_t low = 0;
    for (size_t high = extents->count; low < high;) {
        size_t middle = (low + high) / 2;
        if (((const struct extent *)extents->items[middle])->start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct extent *extent = low ? extents->items[low - 1] : NULL;
    return extent && address - extent->start < extent->size ? extent : NULL;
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
    add_symbols(index, &symbols->pool);
    add_units(index, &symbols->pool);
    list_sort(&index->symbols, &symbols->pool, starts_lower, NULL);
    list_sort(&index->units, &symbols->pool, starts_lower, NULL);
    return index;
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* A position in the source, and the inlined function that it is in, if any. */
struct position {
    const char *function, *file;
    int line;
    bool is_lambda; /* and `function` is the one that it was written in */
};

/* System headers wrap calls in inline functions (_FORTIFY_SOURCE, std::mutex::lock). The user's
 * question is who called those. */
static bool is_system_header(const char *file)
{
    return file && (strstr(file, "/usr/include/") || strstr(file, "/include/c++/") ||
                    !strncmp(file, "/rustc/", strlen("/rustc/")));
}

static const char *name_of(Dwarf_Die *die)
{
    return string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_name);
}

/* An inlined lambda is only called operator(). Returns the function that it was written in. */
static const char *lambda_home(Dwarf_Die *inlined)
{
    Dwarf_Attribute attribute;
    Dwarf_Die origin, *scopes = NULL;
    if (!dwarf_formref_die(dwarf_attr(inlined, DW_AT_abstract_origin, &attribute), &origin))
        return NULL;
    dwarf_formref_die(dwarf_attr(&origin, DW_AT_specification, &attribute), &origin);
    const char *home = NULL;
    for (int i = dwarf_getscopes_die(&origin, &scopes) - 1; i > 0 && !home; i--)
        home = dwarf_tag(&scopes[i]) == DW_TAG_subprogram ? name_of(&scopes[i]) : NULL;
    free(scopes);
    return home;
}

static void name_inlined(Dwarf_Die *inlined, struct position *position)
{
    const char *name = name_of(inlined);
    const char *home = name && !strcmp(name, "operator()") ? lambda_home(inlined) : NULL;
    position->function = home ?: name;
    position->is_lambda = home;
}

static void leave_wrappers(Dwarf_Die *unit, Dwarf_Die *innermost, struct position *position)
{
    Dwarf_Die *scopes = NULL;
    Dwarf_Files *files;
    int count = dwarf_getsrcfiles(unit, &files, NULL) ? 0 : dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && dwarf_tag(&scopes[i]) != DW_TAG_subprogram; i++) {
        Dwarf_Die *scope = &scopes[i];
        if (dwarf_tag(scope) != DW_TAG_inlined_subroutine)
            continue;
        if (!is_system_header(position->file)) {
            name_inlined(scope, position);
            break;
        }
        position->file = dwarf_filesrc(files, number_of(scope, DW_AT_call_file), NULL, NULL);
        position->line = (int)number_of(scope, DW_AT_call_line);
    }
    free(scopes);
}

static struct position find_position(const struct index *index, uint64_t address, Dwarf_Die *unit)
{
    struct position position = {0};
    const struct extent *extent = find_extent(&index->units, address);
    if (!extent || !dwarf_offdie(index->binary.dwarf, extent->unit, unit))
        return position;
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (!line || dwarf_lineno(line, &position.line))
        return position;
    position.file = dwarf_linesrc(line, NULL, NULL);
    Dwarf_Die *scopes = NULL;
    if (dwarf_getscopes(unit, address, &scopes) > 0)
        leave_wrappers(unit, &scopes[0], &position);
    free(scopes);
    return position;
}

/* A return address may already belong to the next line or function, so look just before it. */
static void name_code(const struct index *index, struct names *names, struct place *place)
{
    Dwarf_Die unit;
    struct position position = find_position(index, place->address - 1 - index->binary.bias, &unit);
    const struct extent *symbol = find_extent(&index->symbols, place->address - 1);
    if (position.function || symbol)
        names_set_symbol(names, place, position.function ?: symbol->name, 0);
    if (position.is_lambda)
        place->name = names_format(names, "%s::{lambda}", place->name);
    if (!position.file)
        return;
    const char *folder = position.file[0] == '/' ? NULL : string_of(&unit, DW_AT_comp_dir);
    if (folder && folder[0] != '/')
        folder = NULL;
    place->source = names_format(names, "%s%s%s:%d", folder ?: "", folder ? "/" : "", position.file,
                                 position.line);
}

static void name_data(const struct index *index, struct names *names, struct place *place)
{
    const struct extent *symbol = find_extent(&index->symbols, place->address);
    if (symbol)
        names_set_symbol(names, place, symbol->name, place->address - symbol->start);
}

static void resolve(struct names *names, struct place *place)
{
    const struct attachment *attachment = names->resolver_context;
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
}

void symbols_attach(struct symbols *symbols, struct report *report)
{
    struct attachment *attachment = pool_take(report->pool, sizeof *attachment);
    *attachment = (struct attachment){symbols, report};
    report->names.resolver = resolve;
    report->names.resolver_context = attachment;
}
