/* The settings: one table gives each its variable, its `cprof run` flag and its help line. */
#ifndef CPROF_COMMON_SETTINGS_SETTINGS_H
#define CPROF_COMMON_SETTINGS_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

#include "common/base/text.h"
#include "common/format/format.h"
#include "common/format/heap.h"
#include "common/settings/pattern.h"

#define SETTINGS_NO_STACKS UINT64_MAX

enum setting_id {
#define SETTING(name, ...) SETTING_##name,
#include "common/settings/settings.def"
    SETTING_COUNT
};

/* Strings point into the environment that was parsed, and are "" when unset. */
struct settings {
    const char *trace, *only, *skip; /* pattern lists */
    const char *through, *inside;    /* likewise */
    const char *plans;               /* with `inside`: the planner's folder, or NULL */
    const char *output;              /* with its % fields; "" for the default */
    const char *report;              /* a path; "" for stderr */
    const char *log;                 /* a path; "" for stderr */
    bool no_report;
    bool paused;
    bool cpu;
    bool arguments;
    int verbose;
    uint32_t depth;  /* UINT32_MAX for all */
    uint32_t budget; /* millionths of the CPU time; 0 for none */
    enum profile_timing timing;
    enum heap_mode heap;
    uint64_t stacks_ns;      /* or SETTINGS_NO_STACKS */
    uint64_t timeline_bytes; /* 0 for off */
    uint64_t max_size_bytes;
};

/* Fills `settings` from NAME=VALUE strings, in one pass. A bad value leaves the default, and
 * `complain` gets a line that names the value and what is accepted. Async-signal-safe. */
void settings_parse(struct settings *settings, char *const *environment,
                    void (*complain)(const char *line));

/* Sets one setting; an empty value changes nothing. For a bad value it returns false, and adds to
 * `complaint` the value, `label` (NULL for the variable's name) and what is accepted. */
bool settings_set(struct settings *settings, enum setting_id id, const char *value,
                  const char *label, struct text *complaint);

/* The value of a variable, or NULL. The program may have a getenv of its own. */
const char *settings_variable(char *const *environment, const char *name);

/* Whether a function is traced: the default set with CPROF_TRACE, CPROF_ONLY and CPROF_SKIP. */
bool settings_select(const struct settings *settings, const struct pattern_subject *subject);

#endif
