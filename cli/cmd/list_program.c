#include "cli/cmd/list_program.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cmd/list_inside.h"
#include "cli/cmd/run/target.h"
#include "cli/model/linkage.h"
#include "cli/term/message.h"
#include "common/base/demangle.h"
#include "common/format/catalog.h"
#include "common/format/function_rule.h"
#include "common/settings/nearest.h"

enum { NAME_BYTES = 4096 };

/* As the library sees it: an alias has its base's name. `name` holds the demangled one. */
static struct pattern_subject describe(const char *symbol, const char *library, struct text *name)
{
    const struct catalog_row *row = catalog_find(symbol);
    const char *group = row ? catalog_group_name(row->group) : NULL;
    return (struct pattern_subject){
        .name = group ? row->name : symbol,
        .demangled = demangle(symbol, DEMANGLE_FULL, name) ? name->bytes : NULL,
        .library = library,
        .group = group ?: function_rule_group(function_rule(symbol)),
    };
}

static const char *remark(const struct linkage_import *import, const char *group)
{
    enum function_rule rule = function_rule(import->name);
    if (rule == RULE_NEVER || rule == RULE_ENTRY || library_is_sanitizer(import->library))
        return " (never hooked)";
    if (rule == RULE_REAL_CALLER)
        return " (not timed)";
    return import->by_address && !group ? " (by address)" : "";
}

static void print_escaped(const char *format, const char *string)
{
    TEXT_LOCAL(escaped, 4 * NAME_BYTES);
    text_escaped(&escaped, string, strlen(string));
    printf(format, escaped.bytes);
}

/* Prints the function that `count` imports name, with its callers. */
static void print_function(const struct linkage_import *imports, size_t count,
                           const struct pattern_subject *subject)
{
    print_escaped("%-22s ", subject->library);
    struct written_name written;
    const char *name = function_reported_name(imports->name, subject->library, &written);
    print_escaped("%-32s", subject->demangled ?: name);
    for (size_t i = 0; i < count; i++) {
        print_escaped(i ? ", %s" : "  from %s", imports[i].caller);
        fputs(remark(&imports[i], subject->group), stdout);
    }
    putchar('\n');
}

static void explain_unmatched(const struct linkage *linkage, struct pattern pattern)
{
    struct nearest nearest;
    const char *uncalled = NULL;
    nearest_init(&nearest, pattern);
    for (size_t i = 0; i < linkage->export_count && !uncalled; i++) {
        const struct linkage_export *export = &linkage->exports[i];
        TEXT_LOCAL(name, NAME_BYTES);
        struct pattern_subject subject = describe(export->name, export->library, &name);
        if (pattern_matches(pattern, &subject))
            uncalled = export->library;
        name.size = 0;
        const char *plain =
            demangle(export->name, DEMANGLE_SHORT, &name) ? name.bytes : export->name;
        nearest_offer(&nearest, nearest.of_libraries ? export->library : plain);
    }
    TEXT_LOCAL(detail, 512);
    const char *holder = list_inside_holder(linkage, pattern);
    if (uncalled || holder)
        text_format(&detail, "defined in %s, but no other module refers to it%s",
                    uncalled ?: holder, holder ? "; add --inside" : "");
    else
        nearest_describe(&nearest, &detail);
    message("nothing matches '%.*s': %s", (int)pattern.size, pattern.text,
            detail.size ? detail.bytes : "it may be in a library that is loaded later");
}

/* Marks the patterns that match, and returns whether the function is to be shown. */
static bool match(const struct pattern *patterns, bool *matched, size_t count,
                  const struct pattern_subject *subject)
{
    bool any = !count;
    for (size_t i = 0; i < count; i++)
        if (pattern_matches(patterns[i], subject))
            any = matched[i] = true;
    return any;
}

static int list_matches(const struct linkage *linkage, const struct pattern *patterns, size_t count)
{
    bool *matched = calloc(count + 1, sizeof *matched);
    const struct linkage_import *end = linkage->imports + linkage->import_count, *next;
    for (const struct linkage_import *first = linkage->imports; first < end; first = next) {
        for (next = first + 1; next < end && !strcmp(next->name, first->name);)
            next++;
        TEXT_LOCAL(name, NAME_BYTES);
        struct pattern_subject subject = describe(first->name, first->library, &name);
        if (match(patterns, matched, count, &subject))
            print_function(first, (size_t)(next - first), &subject);
    }
    fflush(stdout);
    int status = EXIT_SUCCESS;
    for (size_t i = 0; i < count; i++)
        if (!matched[i]) {
            explain_unmatched(linkage, patterns[i]);
            status = EXIT_FAILURE;
        }
    free(matched);
    return status;
}

int list_program(const char *program, bool inside, char **lists, int count)
{
    static struct linkage linkage;
    static struct target target;
    /* A library can be listed too, and need not be executable. */
    bool found = !target_find(&target, program);
    if (found)
        target_examine(&target, "/proc/self/exe"); /* which has the library's processor and libc */
    if (!linkage_read(found ? target.image : program, &linkage))
        return EXIT_FAILURE;
    char *patterns;
    size_t bytes;
    FILE *stream = open_memstream(&patterns, &bytes);
    struct pattern pattern;
    for (int i = 0; i < count; i++)
        for (const char *rest = lists[i]; pattern_next(&rest, &pattern);)
            fwrite(&pattern, sizeof pattern, 1, stream);
    fclose(stream);
    int status = (inside ? list_inside : list_matches)(&linkage, (struct pattern *)patterns,
                                                       bytes / sizeof pattern);
    free(patterns);
    return status;
}
