#include "common/settings/settings.h"

#include <limits.h>
#include <string.h>

#include "common/base/quantity.h"
#include "common/format/budget.h"
#include "common/format/plan.h"
#include "common/settings/pattern.h"

#define SETTINGS_PATTERNS "globs, lib:GLOB, @memory, @file, @stdio, @net, @lock, @wait and @process"
#define PREFIX "CPROF_"
#define KIB (UINT64_C(1) << 10)
#define GIB (UINT64_C(1) << 30)

enum { SHOWN_VALUE_BYTES = 80 };

static const struct {
    char name[16];
    char accepted[sizeof SETTINGS_PATTERNS];
} rows[SETTING_COUNT] = {
#define SETTING(name, flag, letter, value, help, accepted) {PREFIX #name, accepted},
#include "common/settings/settings.def"
};

/* The value in a NAME=VALUE string, if that is its name. */
static const char *value_of(const char *entry, const char *name)
{
    while (*name && *name == *entry)
        name++, entry++;
    return !*name && *entry == '=' ? entry + 1 : NULL;
}

const char *settings_variable(char *const *environment, const char *name)
{
    const char *value = NULL;
    for (; environment && *environment && !value; environment++)
        value = value_of(*environment, name);
    return value;
}

/* On failure, *culprit is the pattern at fault. */
static bool set_patterns(const char **setting, const char *value, struct pattern *culprit)
{
    bool any = false;
    for (const char *rest = value; pattern_next(&rest, culprit); any = true)
        if (!pattern_is_valid(*culprit))
            return false;
    *setting = any ? value : "";
    return true;
}

static bool set_path(const char **setting, const char *value)
{
    if (strnlen(value, PATH_MAX) == PATH_MAX)
        return false;
    *setting = value;
    return true;
}

static bool set_stream(const char **setting, const char *value)
{
    /* Whoever types these wants no file of that name, and stdout is the program's. */
    if (quantity_is_word(value, "stdout") || quantity_is_word(value, "-"))
        return false;
    return set_path(setting, quantity_is_word(value, "stderr") ? "" : value);
}

static bool set_output(struct settings *settings, const char *value)
{
    for (const char *field = value; (field = strchr(field, '%')); field += 2)
        if (!field[1] || !strchr("ephr%", field[1]))
            return false;
    return set_path(&settings->output, value);
}

static bool is_off(const char *value)
{
    return quantity_is_word(value, "off") || quantity_is_word(value, "no") ||
           quantity_is_word(value, "false") || quantity_is_word(value, "none");
}

static bool set_report(struct settings *settings, const char *value)
{
    settings->no_report = is_off(value) || quantity_is_word(value, "0");
    return set_stream(&settings->report, settings->no_report ? "" : value);
}

static bool set_verbose(struct settings *settings, const char *value)
{
    uint64_t level;
    if (quantity_is_word(value, "-1"))
        settings->verbose = -1;
    else if (quantity_count(value, &level) && level <= 3)
        settings->verbose = (int)level;
    else
        return false;
    return true;
}

static bool set_depth(struct settings *settings, const char *value)
{
    uint64_t depth = UINT32_MAX;
    if (!quantity_is_word(value, "all") && !(quantity_count(value, &depth) && depth))
        return false;
    settings->depth = depth < UINT32_MAX ? (uint32_t)depth : UINT32_MAX;
    return true;
}

static bool set_switch(bool *is_on, const char *value)
{
    bool says_on = quantity_is_word(value, "1") || quantity_is_word(value, "yes") ||
                   quantity_is_word(value, "on") || quantity_is_word(value, "true");
    if (!says_on && !is_off(value) && !quantity_is_word(value, "0"))
        return false;
    *is_on = says_on;
    return true;
}

static bool set_timing(struct settings *settings, const char *value)
{
    if (quantity_is_word(value, "all"))
        settings->timing = TIMING_ALL;
    else if (quantity_is_word(value, "sampled"))
        settings->timing = TIMING_SAMPLED;
    else if (is_off(value))
        settings->timing = TIMING_OFF;
    else
        return false;
    return true;
}

static bool set_heap(struct settings *settings, const char *value)
{
    bool is_on = true;
    if (quantity_is_word(value, "sampled"))
        settings->heap = HEAP_SAMPLED;
    else if (quantity_is_word(value, "exact") || set_switch(&is_on, value))
        settings->heap = is_on ? HEAP_EXACT : HEAP_OFF;
    else
        return false;
    return true;
}

static bool set_budget(struct settings *settings, const char *value)
{
    uint64_t share = 0;
    if (!is_off(value) && !(quantity_percentage(value, &share) && share >= BUDGET_WHOLE / 1000 &&
                            share <= BUDGET_WHOLE))
        return false;
    settings->budget = (uint32_t)share;
    return true;
}

static bool set_stacks(struct settings *settings, const char *value)
{
    uint64_t ns = SETTINGS_NO_STACKS;
    if (!is_off(value) && !quantity_ns(value, &ns))
        return false;
    settings->stacks_ns = ns;
    return true;
}

static bool set_size(uint64_t *setting, const char *value, uint64_t least, uint64_t most)
{
    uint64_t bytes;
    if (!quantity_bytes(value, &bytes) || bytes < least || bytes > most)
        return false;
    *setting = bytes;
    return true;
}

static bool set_timeline(struct settings *settings, const char *value)
{
    return set_size(&settings->timeline_bytes, value, KIB, 16 * GIB) ||
           set_size(&settings->timeline_bytes, is_off(value) ? "0" : value, 0, 0);
}

static bool set(struct settings *settings, enum setting_id id, const char *value,
                struct pattern *culprit)
{
    switch (id) {
    case SETTING_VERBOSE:
        return set_verbose(settings, value);
    case SETTING_LOG:
        return set_stream(&settings->log, value);
    case SETTING_TRACE:
        return set_patterns(&settings->trace, value, culprit);
    case SETTING_ONLY:
        return set_patterns(&settings->only, value, culprit);
    case SETTING_THROUGH:
        return set_patterns(&settings->through, value, culprit);
    case SETTING_INSIDE:
        return set_patterns(&settings->inside, value, culprit);
    case SETTING_SKIP:
        return set_patterns(&settings->skip, value, culprit);
    case SETTING_OUTPUT:
        return set_output(settings, value);
    case SETTING_REPORT:
        return set_report(settings, value);
    case SETTING_DEPTH:
        return set_depth(settings, value);
    case SETTING_PAUSED:
        return set_switch(&settings->paused, value);
    case SETTING_ARGUMENTS:
        return set_switch(&settings->arguments, value);
    case SETTING_CPU:
        return set_switch(&settings->cpu, value);
    case SETTING_TIMING:
        return set_timing(settings, value);
    case SETTING_HEAP:
        return set_heap(settings, value);
    case SETTING_BUDGET:
        return set_budget(settings, value);
    case SETTING_STACKS:
        return set_stacks(settings, value);
    case SETTING_TIMELINE:
        return set_timeline(settings, value);
    case SETTING_MAX_SIZE:
        return set_size(&settings->max_size_bytes, value, 64 * KIB, 32 * GIB);
    case SETTING_COUNT:
        break;
    }
    return false;
}

bool settings_set(struct settings *settings, enum setting_id id, const char *value,
                  const char *label, struct text *complaint)
{
    struct pattern culprit = {value, strlen(value)};
    if (quantity_is_word(value, "") || set(settings, id, value, &culprit))
        return true;
    bool cut = culprit.size > SHOWN_VALUE_BYTES;
    text_format(complaint, "bad value '%.*s%s' for %s; accepted: %s",
                cut ? SHOWN_VALUE_BYTES : (int)culprit.size, culprit.text, cut ? "..." : "",
                label ? label : rows[id].name, rows[id].accepted);
    return false;
}

static void set_or_complain(struct settings *settings, enum setting_id id, const char *value,
                            void (*complain)(const char *line))
{
    TEXT_LOCAL(complaint, 256);
    if (!settings_set(settings, id, value, NULL, &complaint))
        complain(complaint.bytes);
}

void settings_parse(struct settings *settings, char *const *environment,
                    void (*complain)(const char *line))
{
    const char *values[SETTING_COUNT] = {0};
    for (char *const *at = environment; at && *at; at++) {
        const char *entry = *at;
        if (entry[0] != 'C' || entry[1] != 'P' || strncmp(entry, PREFIX, sizeof PREFIX - 1) != 0)
            continue;
        for (int id = 0; id < SETTING_COUNT; id++)
            if (!values[id])
                values[id] = value_of(entry, rows[id].name);
    }
    *settings =
        (struct settings){.cpu = true, .depth = UINT32_MAX, .stacks_ns = SETTINGS_NO_STACKS};
    settings->trace = settings->only = settings->skip = settings->through = "";
    settings->inside = settings->output = settings->report = settings->log = "";
    for (int id = 0; id < SETTING_COUNT; id++)
        if (values[id])
            set_or_complain(settings, id, values[id], complain);
    if (*settings->inside)
        settings->plans = settings_variable(environment, PLAN_FOLDER_VARIABLE);
    if (settings->budget && settings->timing == TIMING_OFF) {
        complain("a budget chooses by durations, so timing cannot be off; use sampled");
        settings->timing = TIMING_SAMPLED;
    }
    if (!settings->max_size_bytes)
        settings->max_size_bytes = settings->timeline_bytes ? 16 * GIB : GIB;
}

bool settings_select(const struct settings *settings, const struct pattern_subject *subject)
{
    bool chosen = *settings->only ? pattern_list_matches(settings->only, subject)
                                  : subject->group && strcmp(subject->group, "@stdio") != 0;
    return (chosen || pattern_list_matches(settings->trace, subject)) &&
           !pattern_list_matches(settings->skip, subject);
}
