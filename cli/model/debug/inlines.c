#include "cli/model/debug/inlines.h"

#include <dwarf.h>

#include "cli/model/debug/extents.h"
#include "common/format/library_code.h"

/* These bound the work, whatever the file holds. */
enum { MOST_REFERENCES = 8, MOST_QUALIFIERS = 32 };

#define LAMBDA "{lambda}"

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* clang writes no .debug_aranges, which dwfl_module_addrdie() needs, so ask the units. */
void inlines_start(struct inlines *inlines, struct pool *pool, Dwarf *dwarf, bool skips_library)
{
    *inlines = (struct inlines){.outlines.pool = pool};
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL; dwarf && !dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL);) {
        if (!skips_library || !library_code_is_file(string_of(&unit, DW_AT_name) ?: ""))
            outline_add_ranges(&inlines->units, pool, &unit);
    }
    extents_sort(&inlines->units, pool);
}

static Dwarf_Word number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) ? 0 : value;
}

/* The DIE that stands inside the namespace or class, which copies and definitions refer to. */
static Dwarf_Die declaration_of(Dwarf_Die die)
{
    Dwarf_Attribute attribute;
    for (int i = 0; i < MOST_REFERENCES && (dwarf_attr(&die, DW_AT_abstract_origin, &attribute) ||
                                            dwarf_attr(&die, DW_AT_specification, &attribute));
         i++)
        dwarf_formref_die(&attribute, &die);
    return die;
}

static const char *unqualified_name(Dwarf_Die *die)
{
    const char *name = string_of(die, DW_AT_name);
    if (dwarf_tag(die) == DW_TAG_namespace)
        return name ?: "(anonymous namespace)";
    bool is_type = dwarf_tag(die) == DW_TAG_class_type || dwarf_tag(die) == DW_TAG_structure_type;
    if (is_type && (!name || !strncmp(name, "<lambda", strlen("<lambda"))))
        return LAMBDA;
    return name ?: "?";
}

/* gcc gives no linkage name to a function that other files cannot call. */
static const char *name_of(struct inlines *inlines, struct names *names, Dwarf_Die *die, int depth)
{
    const char *symbol =
        string_of(die, DW_AT_linkage_name) ?: string_of(die, DW_AT_MIPS_linkage_name);
    if (symbol && symbol[0] == '_' && (symbol[1] == 'Z' || symbol[1] == 'R'))
        return names_of_function(names, symbol);
    Dwarf_Die declaration = declaration_of(*die), scope;
    const char *name = unqualified_name(&declaration);
    if (depth == MOST_QUALIFIERS || !outline_scope_of(&inlines->outlines, &declaration, &scope))
        return names_string(names, name);
    const char *qualifier = name_of(inlines, names, &scope, depth + 1);
    if (!strncmp(name, "operator()", strlen("operator()")) &&
        !strcmp(unqualified_name(&scope), LAMBDA))
        return qualifier;
    return names_format(names, "%s::%s", qualifier, name);
}

const char *inlines_name(struct inlines *inlines, struct names *names, Dwarf_Die *function)
{
    return name_of(inlines, names, function, 0);
}

static const char *whole_path(struct names *names, Dwarf_Die *unit, const char *file)
{
    const char *folder = !file || file[0] == '/' ? NULL : string_of(unit, DW_AT_comp_dir);
    return folder && folder[0] == '/' ? names_format(names, "%s/%s", folder, file)
                                      : names_string(names, file);
}

/* Moves from a function or a block to the block or inlined call in it that has the address. */
static bool step_inside(Dwarf_Die *scope, uint64_t address)
{
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            dwarf_haspc(&child, address) > 0) {
            *scope = child;
            return true;
        }
    }
    return false;
}

/* With split DWARF the module keeps only the lines, and the functions are in another file. */
static bool find_function(struct inlines *inlines, Dwarf_Die *unit, uint64_t address,
                          Dwarf_Die *function)
{
    uint8_t type;
    Dwarf_Die split;
    if (dwarf_cu_info(unit->cu, NULL, &type, NULL, &split, NULL, NULL, NULL))
        return false;
    bool is_split = type == DW_UT_skeleton;
    inlines->lacks_split_unit |= is_split && !split.addr;
    return outline_function_at(&inlines->outlines, is_split && split.addr ? &split : unit, address,
                               function);
}

const struct source_frame *inlines_at(struct inlines *inlines, struct names *names,
                                      uint64_t address, const char *function)
{
    const struct extent *extent = extents_find(&inlines->units, address);
    if (!extent)
        return NULL;
    Dwarf_Die unit = *(const Dwarf_Die *)extent->owner, scope;
    Dwarf_Line *line = dwarf_getsrc_die(&unit, address);
    Dwarf_Files *files;
    int number;
    if (!line || dwarf_lineno(line, &number) || dwarf_getsrcfiles(&unit, &files, NULL))
        return NULL;
    bool in_function = find_function(inlines, &unit, address, &scope);
    if (!function && in_function)
        function = name_of(inlines, names, &scope, 0);
    struct source_frame frame = {.name = function};
    while (in_function && step_inside(&scope, address)) {
        if (dwarf_tag(&scope) != DW_TAG_inlined_subroutine)
            continue;
        const char *file = dwarf_filesrc(files, number_of(&scope, DW_AT_call_file), NULL, NULL);
        frame.file = whole_path(names, &unit, file);
        frame.line = number_of(&scope, DW_AT_call_line);
        frame.outer = names_frame(names, &frame);
        frame.name = name_of(inlines, names, &scope, 0);
    }
    frame.file = whole_path(names, &unit, dwarf_linesrc(line, NULL, NULL));
    frame.line = (unsigned)number;
    return names_frame(names, &frame);
}
