/* cprof list: the catalog. */
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/cmd/command.h"
#include "cli/cmd/list_program.h"
#include "cli/term/message.h"
#include "common/format/catalog.h"
#include "common/settings/pattern.h"
#include "common/settings/settings.h"

enum { OPTION_PROGRAM, OPTION_INSIDE };

static const struct command_option options[] = {
    {"program", 'p', "PATH",
     "show what the patterns would match in this program and its libraries"},
    {"inside", 0, NULL, "with --program: show what 'cprof run --inside' would time there"},
    {0},
};

static const struct command_syntax syntax = {
    .usage = "[PATTERN...] [--program PATH [--inside]]",
    .options = options,
    .about =
        "Show the libc functions whose arguments, errors and bytes cprof knows, each with its\n"
        "group and aliases. A pattern is a group such as @file or a glob such as 'pthread_*'.\n"
        "All groups but @stdio are traced by default.\n",
};

/* They have no wrapper, and are numbered after the catalog's rows. */
static const char *const operators[] = {"operator new", "operator delete"};
enum { LISTED_COUNT = CATALOG_COUNT + sizeof operators / sizeof *operators };

static bool is_listed(const struct catalog_row *row)
{
    return row->group != GROUP_NONE;
}

/* Marks the rows that a pattern matches, and returns whether there were any. */
static bool choose(struct pattern pattern, bool *chosen)
{
    bool any = false;
    for (int id = 0; id < CATALOG_COUNT; id++) {
        const struct catalog_row *row = &catalog_rows[id];
        struct pattern_subject subject = {
            .name = row->name, .library = "libc.so.6", .group = catalog_group_name(row->group)};
        if (is_listed(row) && pattern_matches(pattern, &subject))
            any = chosen[id] = true;
    }
    for (int id = CATALOG_COUNT; id < LISTED_COUNT; id++) {
        struct pattern_subject subject = {.name = operators[id - CATALOG_COUNT],
                                          .group = catalog_group_name(GROUP_MEMORY)};
        if (pattern_matches(pattern, &subject))
            any = chosen[id] = true;
    }
    if (!any)
        message("nothing in the catalog matches '%.*s'; --program PATH searches a program's "
                "libraries",
                (int)pattern.size, pattern.text);
    return any;
}

static void print_row(int id)
{
    const char *lead = "  (also ";
    printf("%-9s %s", catalog_group_name(catalog_rows[id].group), catalog_rows[id].name);
    for (int alias = 0; alias < CATALOG_COUNT; alias++)
        if (alias != id && catalog_rows[alias].base == id) {
            printf("%s%s", lead, catalog_rows[alias].name);
            lead = ", ";
        }
    puts(*lead == ',' ? ")" : "");
}

static int list_catalog(char **lists, int count)
{
    bool chosen[LISTED_COUNT] = {0}, all_matched = true;
    struct pattern pattern;
    for (int i = 0; i < count; i++)
        for (const char *rest = lists[i]; pattern_next(&rest, &pattern);)
            all_matched &= choose(pattern, chosen);
    for (int group = 0; group < GROUP_COUNT; group++) {
        for (int id = 0; id < CATALOG_COUNT; id++)
            if (catalog_rows[id].group == group && (chosen[id] || !count))
                print_row(id);
        for (int id = CATALOG_COUNT; group == GROUP_MEMORY && id < LISTED_COUNT; id++)
            if (chosen[id] || !count)
                printf("%-9s %s\n", catalog_group_name(group), operators[id - CATALOG_COUNT]);
    }
    return all_matched ? EXIT_SUCCESS : EXIT_FAILURE;
}

static bool are_valid(char **lists, int count)
{
    struct settings scratch;
    TEXT_LOCAL(complaint, 256);
    for (int i = 0; i < count; i++)
        if (!settings_set(&scratch, SETTING_TRACE, lists[i], "a pattern", &complaint)) {
            message("%s", complaint.bytes);
            return false;
        }
    return true;
}

int cmd_list(int argc, char **argv)
{
    const char *program = NULL;
    bool inside = false;
    for (int id; (id = command_next_option(&syntax, argc, argv)) >= 0;) {
        program = id == OPTION_PROGRAM ? optarg : program;
        inside |= id == OPTION_INSIDE;
    }
    if (inside && !program) {
        message("--inside needs a program: try 'cprof list --inside --program ./app'");
        return EXIT_USAGE;
    }
    if (!are_valid(argv + optind, argc - optind))
        return EXIT_USAGE;
    if (program)
        return list_program(program, inside, argv + optind, argc - optind);
    return list_catalog(argv + optind, argc - optind);
}
