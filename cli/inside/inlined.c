#include "cli/inside/inlined.h"

#include <dwarf.h>

#include "cli/model/debug/inlines.h"

/* The program waits meanwhile. These keep that to about a second. */
enum { MOST_ENTRIES = 4000000, MOST_COMPRESSED_BYTES = 32 << 20, MOST_DEPTH = 256 };

struct search {
    struct inlined *inlined;
    struct choice *choice;
    struct names names;
    struct inlines inlines;
    struct map origins; /* struct origin */
    Dwarf_Die unit;
    size_t entries;
};

struct origin {
    const void *entry;
    bool is_judged;
    struct inlined_function *function; /* NULL if it is not chosen */
};

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &value) ? 0 : value;
}

static struct inlined_function *judge(struct search *search, Dwarf_Die *die)
{
    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(die, DW_AT_linkage_name, &attribute));
    const char *name = symbol ? NULL : inlines_name(&search->inlines, &search->names, die);
    enum choice_verdict verdict = choice_judge(search->choice, symbol ?: name);
    if (!verdict)
        return NULL;
    name = name ?: inlines_name(&search->inlines, &search->names, die);
    struct inlined_function *function = map_get(&search->inlined->functions, search->names.pool,
                                                &name, sizeof name, sizeof *function);
    function->is_spelt_out |= verdict == CHOICE_SPELT_OUT;
    return function;
}

/* gcc splits a function in two, and describes the joint as a call at the function's own name. */
static bool is_joint(Dwarf_Die *call)
{
    return number_of(call, DW_AT_call_line) == number_of(call, DW_AT_decl_line) &&
           number_of(call, DW_AT_call_column) == number_of(call, DW_AT_decl_column) &&
           number_of(call, DW_AT_call_file) == number_of(call, DW_AT_decl_file);
}

static const char *place_of(struct search *search, Dwarf_Die *call, Dwarf_Die *caller)
{
    Dwarf_Files *files;
    const char *name = inlines_name(&search->inlines, &search->names, caller);
    const char *file = dwarf_getsrcfiles(&search->unit, &files, NULL)
                           ? NULL
                           : dwarf_filesrc(files, number_of(call, DW_AT_call_file), NULL, NULL);
    return file ? names_format(&search->names, "%s (%s:%u)", name, text_basename(file),
                               (unsigned)number_of(call, DW_AT_call_line))
                : name;
}

static void note_call(struct search *search, Dwarf_Die *call, Dwarf_Die *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Die callee;
    if (!dwarf_formref_die(dwarf_attr(call, DW_AT_abstract_origin, &attribute), &callee))
        return;
    struct origin *origin = map_get(&search->origins, search->names.pool, &callee.addr,
                                    sizeof callee.addr, sizeof *origin);
    if (!origin->is_judged)
        origin->function = judge(search, &callee);
    origin->is_judged = true;
    struct inlined_function *function = origin->function;
    if (!function || is_joint(call))
        return;
    if (function->places < INLINED_NAMED_PLACES)
        function->named_places[function->places] = place_of(search, call, caller);
    function->places++;
}

/* `caller` is the innermost function around `scope`, or NULL. */
static void search_scope(struct search *search, Dwarf_Die *scope, Dwarf_Die *caller, int depth)
{
    Dwarf_Die child;
    for (int end = depth < MOST_DEPTH ? dwarf_child(scope, &child) : 1; !end;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        search->entries++;
        if (tag == DW_TAG_inlined_subroutine && caller)
            note_call(search, &child, caller);
        if (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_subprogram)
            search_scope(search, &child, &child, depth + 1);
        else if (tag == DW_TAG_lexical_block || tag == DW_TAG_namespace ||
                 tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_module)
            search_scope(search, &child, caller, depth + 1);
    }
}

void inlined_find(struct inlined *inlined, struct code *code, struct choice *choice)
{
    *inlined =
        (struct inlined){.is_incomplete = code->binary.compressed_bytes > MOST_COMPRESSED_BYTES};
    if (inlined->is_incomplete)
        return;
    binary_read_dwarf(&code->binary);
    Dwarf *dwarf = code->binary.dwarf;
    struct search search = {inlined, choice, .names = {.pool = code->pool}};
    inlines_start(&search.inlines, code->pool, dwarf, false);
    Dwarf_Die split;
    uint8_t type;
    for (Dwarf_CU *unit = NULL;
         dwarf && !dwarf_get_units(dwarf, unit, &unit, NULL, &type, &search.unit, &split);) {
        if ((inlined->is_incomplete = search.entries > MOST_ENTRIES))
            return;
        search_scope(&search, type == DW_UT_skeleton && split.addr ? &split : &search.unit, NULL,
                     0);
    }
}

void inlined_describe(const struct inlined_function *function, struct text *out)
{
    size_t named =
        function->places < INLINED_NAMED_PLACES ? function->places : INLINED_NAMED_PLACES;
    for (size_t i = 0; i < named; i++)
        text_format(out, "%s%.200s", i ? ", " : "inlined into ", function->named_places[i]);
    if (function->places > named)
        text_format(out, " and %zu more", function->places - named);
}
