#include "common/settings/nearest.h"

#include <string.h>

enum { GLOB_BYTES = 64 };

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

void nearest_init(struct nearest *nearest, struct pattern pattern)
{
    *nearest = (struct nearest){.glob = pattern};
    nearest->of_libraries = pattern_library_glob(pattern, &nearest->glob);
    nearest->glob.size = least(nearest->glob.size, GLOB_BYTES);
    nearest->limit = 2 + least(nearest->glob.size / 5, 3);
}

/* The edits that would make the glob match, letter case aside, or at least `limit`. edits[i] is the
 * cost of matching the name so far with the glob's first i characters. */
static unsigned count_edits(const struct nearest *nearest, const char *name)
{
    const char *glob = nearest->glob.text;
    size_t size = nearest->glob.size;
    unsigned edits[GLOB_BYTES + 1] = {0}, lowest = 0;
    for (size_t i = 0; i < size; i++)
        edits[i + 1] = edits[i] + (glob[i] != '*');
    for (; *name && lowest < nearest->limit; name++) {
        /* People leave off the ".so.1" of a library. */
        if (nearest->of_libraries && *name == '.' && edits[size] < nearest->limit)
            break;
        unsigned diagonal = edits[0];
        lowest = ++edits[0];
        for (size_t i = 0; i < size; i++) {
            unsigned gap = least(edits[i], edits[i + 1]);
            bool differs = glob[i] != '?' && (glob[i] | 0x20) != (*name | 0x20);
            unsigned cost = glob[i] == '*' ? gap : least(gap + 1, diagonal + differs);
            diagonal = edits[i + 1];
            edits[i + 1] = cost;
            lowest = least(lowest, cost);
        }
    }
    return edits[size];
}

void nearest_offer(struct nearest *nearest, const char *name)
{
    unsigned edits = count_edits(nearest, name);
    if (edits >= nearest->limit || strlen(name) >= NEAREST_NAME_BYTES)
        return;
    for (unsigned i = 0; i < nearest->count; i++)
        if (!strcmp(nearest->names[i].text, name))
            return;
    nearest->count = least(nearest->count + 1, NEAREST_NAMES);
    struct nearest_name *place = &nearest->names[nearest->count - 1];
    for (; place > nearest->names && place[-1].edits > edits; place--)
        *place = place[-1];
    place->edits = edits;
    memcpy(place->text, name, strlen(name) + 1);
    if (nearest->count == NEAREST_NAMES)
        nearest->limit = nearest->names[NEAREST_NAMES - 1].edits;
}

void nearest_describe(const struct nearest *nearest, struct text *out)
{
    for (unsigned i = 0; i < nearest->count; i++)
        text_format(out, "%s%s%s", i ? ", " : "nearest: ", nearest->of_libraries ? "lib:" : "",
                    nearest->names[i].text);
}
