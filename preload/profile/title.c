#include "preload/profile/title.h"

#include <string.h>

#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"
#include "preload/sys/environment.h"

enum { TITLE_BYTES = 124, MOST_COMMAND_BYTES = 4096 };

static const char *place;         /* of the first argument, where `ps` reads */
static char opening[TITLE_BYTES]; /* of the command line: the first two arguments */
static size_t first_size;         /* of the first in that */
static char *command;

static void add_word(struct text *line, const char *word)
{
    bool is_plain = *word && !word[strcspn(word, " \t\n'\"\\$`*?;&|<>()#")];
    text_add(line, line->size ? " " : "");
    text_add(line, is_plain ? "" : "'");
    for (; *word && !line->cut; word++)
        text_append(line, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_add(line, is_plain ? "" : "'");
}

static void keep_command(char *const *arguments)
{
    struct text line = {.bytes = arena_claim(MOST_COMMAND_BYTES), .capacity = MOST_COMMAND_BYTES};
    for (; line.bytes && *arguments; arguments++)
        add_word(&line, *arguments);
    command = line.bytes;
}

void title_start(void)
{
    char *const *arguments = environment_arguments();
    if (!(place = arguments[0]))
        return;
    struct text line = {.bytes = opening, .capacity = sizeof opening};
    text_add(&line, place);
    first_size = line.size;
    if (arguments[1])
        text_format(&line, " %s", arguments[1]);
    /* A process that was running before the library came may have its title already. */
    if (strstr(place, ": "))
        first_size = *opening = 0;
    if (run_settings.arguments)
        keep_command(arguments);
}

profile_ref title_command(void)
{
    static profile_ref ref;
    if (!ref && command)
        ref = intern_string(command, STORE_DETAIL);
    return ref;
}

/* How much of what is at `place` to show. A program that only cuts its name short has set no title,
 * and one that repeats its command line there, as nginx does, must not give its arguments away. */
static size_t title_size(void)
{
    size_t size = strnlen(place, TITLE_BYTES - 1), opening_size = strlen(opening);
    if (size <= first_size && !memcmp(place, opening, size))
        return 0;
    for (size_t at = 0;
         !run_settings.arguments && opening_size > first_size && at + first_size < size; at++) {
        size_t compared = size - at < opening_size ? size - at : opening_size;
        if (!memcmp(place + at, opening, compared))
            return at ? at + first_size : 0;
    }
    while (size && place[size - 1] == ' ')
        size--;
    return size;
}

void title_refresh(struct profile_process *process)
{
    size_t size = place && !process->merged ? title_size() : 0;
    if (!size)
        return;
    /* PostgreSQL has a new title for each query, so one text is written over. */
    profile_ref ref = SHARED(process->title)
                          ?: store_claim(&mapping_store, sizeof(struct profile_text) + TITLE_BYTES,
                                         PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return;
    struct profile_text *text = mapping_at(ref);
    memcpy(text->bytes, place, size);
    memset(text->bytes + size, 0, TITLE_BYTES - size);
    text->size = TITLE_BYTES - 1;
    /* Pairs with a reader's acquire of the ref: the text has been filled. */
    __atomic_store_n(&process->title, ref, __ATOMIC_RELEASE);
}
