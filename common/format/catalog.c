#include "common/format/catalog.h"

#include <stddef.h>
#include <string.h>

const struct catalog_row catalog_rows[CATALOG_COUNT] = {
#define CALL(...) CATALOG_ROW(__VA_ARGS__),
#define ALIAS(...) CATALOG_ALIAS(__VA_ARGS__),
#include "common/format/catalog.def"
};

const struct catalog_row *catalog_find(const char *symbol)
{
    for (const struct catalog_row *row = catalog_rows; row < catalog_rows + CATALOG_COUNT; row++)
        if (row->name[0] == symbol[0] && row->name[1] == symbol[1] && !strcmp(row->name, symbol))
            return &catalog_rows[row->base];
    return NULL;
}

const char *catalog_group_name(enum catalog_group group)
{
    static const char names[GROUP_COUNT][10] = {"@memory", "@file", "@stdio",  "@net",
                                                "@lock",   "@wait", "@process"};
    return group < GROUP_COUNT ? names[group] : NULL;
}
