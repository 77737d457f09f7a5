/* The input is a pattern list, a newline and a function's name. */
#include "common/settings/pattern.h"

#include <string.h>

#include "common/settings/settings.h"
#include "tests/unit/check.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *input = strndup((const char *)data, size), *newline = strchr(input, '\n');
    /* Copies of their own, so that reading past either is seen. */
    char *name = strdup(newline ? newline + 1 : ""), *list = strndup(input, strcspn(input, "\n"));
    struct pattern_subject subject = {name, name, name, "@file"};
    struct pattern pattern;
    bool any = false;
    for (const char *rest = list; pattern_next(&rest, &pattern);) {
        CHECK(pattern.text >= list && pattern.text + pattern.size == rest);
        pattern_is_valid(pattern);
        any |= pattern_matches(pattern, &subject);
    }
    CHECK(any == pattern_list_matches(list, &subject));
    CHECK(settings_select(&(struct settings){.trace = "", .only = "", .skip = list}, &subject) ==
          !any);
    free(input);
    free(name);
    free(list);
    return 0;
}
