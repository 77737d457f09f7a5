/* The input is an environment, a variable to a line. */
#include "common/settings/settings.h"

#include <limits.h>
#include <string.h>

#include "common/store/path.h"
#include "tests/unit/check.h"

enum { MOST_VARIABLES = 16 };

static void complain(const char *line)
{
    CHECK(strstr(line, "accepted: "));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = strndup((const char *)data, size), *rest = input;
    char *environment[MOST_VARIABLES + 1] = {0};
    for (int i = 0; rest && i < MOST_VARIABLES; i++)
        environment[i] = strdup(strsep(&rest, "\n"));

    struct settings settings;
    settings_parse(&settings, environment, complain);
    CHECK(settings.depth && settings.verbose >= -1 && settings.verbose <= 3);
    CHECK(settings.max_size_bytes / PROFILE_REF_UNIT - 1 <= UINT32_MAX);

    struct store_names names = {.environment = environment, .program = "app", .host = "host"};
    rank_find(&names.rank, environment);
    CHECK(!names.rank.count || names.rank.rank < names.rank.count);
    TEXT_LOCAL(path, PATH_MAX);
    store_path(&path, settings.output, &names);
    CHECK(*path.bytes == '/' && strlen(path.bytes) == path.size);

    for (char **entry = environment; *entry; entry++)
        free(*entry);
    free(input);
    return 0;
}
