#include "cli/cmd/run/options.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cmd/command.h"
#include "cli/cmd/run/environment.h"
#include "cli/cmd/run/library.h"
#include "cli/term/message.h"
#include "common/base/quantity.h"

enum { OPTION_QUIET = SETTING_COUNT, OPTION_TOOL, OPTIONS, MOST_OWN_OPTIONS = 4, MOST_VERBOSE = 3 };

static const struct command_option options[] = {
#define SETTING(name, flag, letter, value, help, accepted)                                         \
    {flag, letter, sizeof value > 1 ? value : NULL, help},
#include "common/settings/settings.def"
    {"quiet", 'q', NULL, "log nothing, not even problems"},
    {"tool", 0, "LIB", "also load this subscriber; may be repeated"},
    {0},
};

static const char *const variables[] = {
#define SETTING(name, ...) "CPROF_" #name,
#include "common/settings/settings.def"
};

static const struct command_syntax syntax = {
    .usage = "[OPTIONS] [--] COMMAND...",
    .about =
        "Trace a command and its children, and print a table however it ends. The command keeps\n"
        "its streams, signals and exit status.\n\n"
        "PATTERNS are separated by commas or spaces: groups (@memory, @file, @stdio, @net, @lock,\n"
        "@wait, @process), globs on function names ('sqlite3_*') and libraries ('lib:libz.so*').\n"
        "The default set is every group but @stdio. Each setting is also a variable: --max-size "
        "is\n"
        "CPROF_MAX_SIZE.\n",
    .options = options,
    .options_first = true,
};

static void refuse(const char *line)
{
    message("%s", line);
    exit(EXIT_USAGE);
}

static void set_value(enum setting_id id, const char *value, bool repeated)
{
    struct settings scratch;
    TEXT_LOCAL(flag, 32);
    TEXT_LOCAL(complaint, 256);
    text_format(&flag, "--%s", options[id].flag);
    if (!settings_set(&scratch, id, value, flag.bytes, &complaint))
        refuse(complaint.bytes);
    if (repeated && options[id].value && !strcmp(options[id].value, "PATTERNS"))
        environment_set(variables[id], "%s,%s", getenv(variables[id]), value);
    else
        environment_set(variables[id], "%s", value);
}

static void add_tool(const char *path)
{
    char *tool = library_find_tool(path);
    if (!tool)
        exit(EXIT_USAGE);
    environment_add_tool(tool);
    free(tool);
}

/* getopt would take the mode in "--heap sampled" for the command. */
static const char *value_given(int id, int argc, char **argv)
{
    if (id == SETTING_HEAP && !optarg && optind + 1 < argc &&
        (quantity_is_word(argv[optind], "exact") || quantity_is_word(argv[optind], "sampled") ||
         quantity_is_word(argv[optind], "off")))
        return argv[optind++];
    return options[id].value && optarg ? optarg : "1";
}

/* With `take`, the options from OPTION_TOOL on are another command's. */
static void read_all(int argc, char **argv, const struct command_syntax *all,
                     void (*take)(int index))
{
    int seen[OPTIONS + MOST_OWN_OPTIONS] = {0};
    for (int id; (id = command_next_option(all, argc, argv)) >= 0; seen[id]++) {
        if (take && id >= OPTION_TOOL)
            take(id - OPTION_TOOL);
        else if (id == OPTION_QUIET)
            set_value(SETTING_VERBOSE, "-1", false);
        else if (id == OPTION_TOOL)
            add_tool(optarg);
        else if (id == SETTING_VERBOSE)
            environment_set(variables[id], "%d",
                            seen[id] < MOST_VERBOSE ? seen[id] + 1 : MOST_VERBOSE);
        else
            set_value(id, value_given(id, argc, argv), seen[id]);
    }
}

char **options_read(int argc, char **argv, struct settings *settings,
                    const struct command_syntax *own, void (*take)(int index))
{
    struct command_option joined[OPTIONS + MOST_OWN_OPTIONS] = {0};
    memcpy(joined, options, OPTION_TOOL * sizeof *options);
    for (int i = 0; i < MOST_OWN_OPTIONS && own->options[i].flag; i++)
        joined[OPTION_TOOL + i] = own->options[i];
    struct command_syntax all = *own;
    all.options = joined;
    read_all(argc, argv, &all, take);
    settings_parse(settings, environ, refuse);
    return argv + optind;
}

char **options_apply(int argc, char **argv, struct settings *settings)
{
    read_all(argc, argv, &syntax, NULL);
    settings_parse(settings, environ, refuse);
    if (optind == argc)
        refuse("no command to run; try 'cprof run -- ls'");
    return argv + optind;
}
