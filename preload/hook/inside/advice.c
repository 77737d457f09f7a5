#include "preload/hook/inside/advice.h"

#include "common/query/phrase.h"

void advice_add_command(struct text *detail, const char *pattern)
{
    text_add(detail, "; time it with: cprof run --inside ");
    phrase_shell_word(detail, pattern);
}
