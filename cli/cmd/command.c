#include "cli/cmd/command.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/term/message.h"
#include "common/base/quantity.h"
#include "common/base/text.h"

enum { MOST_OPTIONS = 32, LONG_ONLY = 256, FLAG_COLUMNS = 20 };

static const struct command_option help_option = {"help", 'h', NULL, "show this help"};

static bool value_is_optional(const struct command_option *option)
{
    return option->value && option->value[0] == '[';
}

static void print_option(const struct command_option *option)
{
    TEXT_LOCAL(flag, 64);
    text_format(&flag, "--%s%s%s", option->flag, value_is_optional(option) ? "" : " ",
                option->value ? option->value : "");
    if (option->letter)
        printf("  -%c, %-*s %s\n", option->letter, FLAG_COLUMNS, flag.bytes, option->help);
    else
        printf("      %-*s %s\n", FLAG_COLUMNS, flag.bytes, option->help);
}

static void print_help(const char *name, const struct command_syntax *syntax)
{
    printf("Usage: cprof %s %s\n\n%s\nOptions:\n", name, syntax->usage, syntax->about);
    for (const struct command_option *option = syntax->options; option && option->flag; option++)
        print_option(option);
    print_option(&help_option);
}

static struct option translate(const struct command_option *option, int index, struct text *letters)
{
    if (option->letter)
        text_format(letters, "%c%s", option->letter, option->value ? ":" : "");
    int takes = value_is_optional(option) ? optional_argument : required_argument;
    return (struct option){option->flag, option->value ? takes : no_argument, NULL,
                           option->letter ? option->letter : LONG_ONLY + index};
}

/* Names the command's own option for one that other tools have. */
static void suggest_option(const struct option *options, const char *given)
{
    static const struct {
        const char *guess, *flag, *value;
    } guesses[] = {
        {"--limit", "top", "N"},           {"--head", "top", "N"},
        {"--json", "format", "json"},      {"--csv", "format", "csv"},
        {"--group-by", "per", "DIM"},      {"--group", "per", "DIM"},
        {"--filter", "where", "KEY=GLOB"}, {"--order-by", "sort", "COLUMN"},
        {"--sort-by", "sort", "COLUMN"},   {"--last", "since", "-10min"},
        {"--exclude", "skip", "PATTERNS"}, {"--include", "only", "PATTERNS"},
    };
    for (size_t i = 0; i < sizeof guesses / sizeof *guesses; i++) {
        if (!quantity_spells(given, strcspn(given, "="), guesses[i].guess))
            continue;
        for (const struct option *option = options; option->name; option++) {
            if (!strcmp(option->name, guesses[i].flag))
                message("try --%s %s", option->name, guesses[i].value);
        }
    }
}

int command_next_option(const struct command_syntax *syntax, int argc, char **argv)
{
    struct option options[MOST_OPTIONS + 2] = {0};
    TEXT_LOCAL(letters, 2 * MOST_OPTIONS + 4);
    text_add(&letters, syntax->options_first ? "+" : "");
    int count = 0;
    for (; syntax->options && count < MOST_OPTIONS && syntax->options[count].flag; count++)
        options[count] = translate(&syntax->options[count], count, &letters);
    options[count] = translate(&help_option, count, &letters);

    /* getopt starts its own complaints with argv[0]. */
    char *name = argv[0];
    argv[0] = "cprof";
    int found = getopt_long(argc, argv, letters.bytes, options, NULL);
    argv[0] = name;
    if (found == -1)
        return -1;
    for (int index = 0; index < count; index++)
        if (options[index].val == found)
            return index;
    if (found == help_option.letter) {
        print_help(name, syntax);
        exit(EXIT_SUCCESS);
    }
    suggest_option(options, argv[optind - 1]);
    message("'cprof %s --help' lists the options", name);
    exit(EXIT_USAGE);
}
