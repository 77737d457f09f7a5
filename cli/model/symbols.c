#include "cli/model/symbols.h"

#include <gelf.h>
#include <stdlib.h>
#include <string.h>

#include "cli/model/binary.h"
#include "cli/model/debug/extents.h"
#include "cli/model/debug/inlines.h"
#include "cli/model/heap_pool.h"

struct index {
    struct module identity; /* the key, with a path of our own */
    struct binary binary;
    bool opened;
    struct list symbols; /* extents of functions and variables, owned by their names */
    struct inlines inlines;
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
            extents_add(&index->symbols, pool, start, symbol.st_size, name);
    }
}

/* Of several names for one address, the plainest comes last, where a search ends. */
static bool starts_lower(const void *a, const void *b, const void *context)
{
    (void)context;
    const struct extent *left = a, *right = b;
    if (left->start != right->start)
        return left->start < right->start;
    return strspn(left->owner, "_") > strspn(right->owner, "_");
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
    inlines_start(&index->inlines, &symbols->pool, index->binary.dwarf);
    list_sort(&index->symbols, &symbols->pool, starts_lower, NULL);
    return index;
}

/* System headers wrap calls in inline functions (_FORTIFY_SOURCE, std::mutex::lock). The user's
 * question is who called those. */
static bool is_system_header(const char *file)
{
    return file && (strstr(file, "/usr/include/") || strstr(file, "/include/c++/") ||
                    !strncmp(file, "/rustc/", strlen("/rustc/")));
}

/* A return address may already belong to the next line or function, so look just before it. */
static void name_code(struct index *index, struct names *names, struct place *place)
{
    uint64_t address = place->address - 1;
    const struct extent *symbol = extents_find(&index->symbols, address);
    if (symbol)
        names_set_symbol(names, place, symbol->owner, 0);
    if (place->is_entry)
        return;
    const struct source_frame *frame =
        inlines_at(&index->inlines, names, address - index->binary.bias, place->name);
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
    const struct extent *symbol = extents_find(&index->symbols, place->address);
    if (symbol)
        names_set_symbol(names, place, symbol->owner, place->address - symbol->start);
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
