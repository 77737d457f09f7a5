#include "preload/profile/title.h"

#include <string.h>

#include "preload/profile/intern.h"
#include "preload/profile/mapping.h"
#include "preload/profile/run_settings.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/environment.h"

enum { TITLE_BYTES = 124, MOST_COMMAND_BYTES = 4096, WORDS_BYTES = 1024, SHORTEST_SECRET = 3 };

static const char *place; /* of the first argument, where `ps` reads */
static char *words;       /* how the command line began, with a NUL after each argument */
static size_t words_size;
static uint8_t name_bytes; /* how much of `words` tells that there is no title */
static bool began_with_title;
static bool has_lost_arguments; /* it wrote over them before the library came */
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

/* Whether they still lie as the kernel left them, one after another. */
static bool are_intact(char *const *arguments)
{
    for (long i = 1; i < environment_argument_count(); i++)
        if (arguments[i] != strchr(arguments[i - 1], '\0') + 1 || !*arguments[i])
            return false;
    return true;
}

void title_start(void)
{
    char *const *arguments = environment_arguments();
    size_t room = 0;
    for (char *const *word = arguments; *word && room < WORDS_BYTES; word++)
        room += strnlen(*word, WORDS_BYTES) + 1;
    if (!room || !(words = arena_claim(room < WORDS_BYTES ? room : WORDS_BYTES)))
        return;
    /* The kernel's strings lie above the vector. A running process may have pointed its first
     * argument at memory that it will free. */
    place = (uintptr_t)arguments[0] > (uintptr_t)arguments ? arguments[0] : NULL;
    for (char *const *word = arguments; *word && words_size < WORDS_BYTES - 1; word++) {
        size_t size = strnlen(*word, WORDS_BYTES - 1 - words_size);
        memcpy(words + words_size, *word, size);
        words[words_size + size] = '\0';
        words_size += size + 1;
    }
    /* A process that was running before the library came may have its title already. */
    began_with_title = strstr(words, ": ");
    name_bytes = (uint8_t)strnlen(words, TITLE_BYTES - 2) + 1;
    has_lost_arguments = attachment.number && environment_argument_count() > 1 &&
                         (began_with_title || !are_intact(arguments));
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

static bool is_in_word(char byte)
{
    return (byte >= '0' && byte <= '9') || ((byte | ' ') >= 'a' && (byte | ' ') <= 'z');
}

/* Whether `rest` begins with an argument, or with as much of one as a title has room for. */
static bool begins_with_argument(const char *rest, size_t size, bool is_cut)
{
    for (size_t at = strlen(words) + 1, length; at < words_size; at += length + 1) {
        length = strlen(words + at);
        bool could_be = length > size ? is_cut : length == size || !is_in_word(rest[length]);
        if (could_be && length >= SHORTEST_SECRET &&
            !memcmp(rest, words + at, length < size ? length : size))
            return true;
    }
    return false;
}

/* Titles often repeat the command line, or part of it. */
static size_t size_before_arguments(const char *title, size_t size)
{
    for (size_t at = 0; at < size; at++) {
        if (at && is_in_word(title[at - 1]))
            continue;
        bool is_option = at && title[at - 1] == ' ' && title[at] == '-' && title[at + 1] != ' ';
        if (is_option || begins_with_argument(title + at, size - at, size == TITLE_BYTES - 1))
            return at;
    }
    return size;
}

static bool is_role(const char *word, size_t size)
{
    static const char roles[] =
        " archiver autovacuum background cache checkpointer child down helper idle is launcher "
        "listener loader logger logical main manager master monitor pool process replication "
        "server shutting startup supervisor walreceiver walsender walwriter worker writer ";
    for (const char *at = roles; at[1]; at = strchr(at + 1, ' '))
        if (!strncmp(at + 1, word, size) && at[1 + size] == ' ')
            return true;
    return false;
}

/* Where the arguments are unknown, any word may be one. So this keeps only the program's name, and
 * the usual words for a role that follow it: "nginx: worker process". */
static size_t size_of_role(const char *title)
{
    size_t size = strcspn(title, ": ");
    if (!size || strncmp(title, environment_program(), size) != 0)
        return 0;
    size += title[size] == ':';
    for (size_t length; title[size] == ' '; size += 1 + length) {
        length = strcspn(title + size + 1, " ");
        if (!is_role(title + size + 1, length))
            break;
    }
    return size;
}

/* A program that only cuts its name short has set no title. */
static bool is_name(const char *title, size_t size)
{
    return !began_with_title && !strncmp(title, words, size);
}

/* Copies what is at `place`, which another thread may be changing. Returns how much to show. */
static size_t read_title(char title[TITLE_BYTES])
{
    if (!began_with_title && !memcmp(place, words, name_bytes))
        return 0;
    size_t size = strnlen(place, TITLE_BYTES - 1);
    memcpy(title, place, size);
    title[size] = '\0';
    if (is_name(title, size))
        return 0;
    if (!run_settings.arguments)
        size = has_lost_arguments ? size_of_role(title) : size_before_arguments(title, size);
    while (size && title[size - 1] == ' ')
        size--;
    return is_name(title, size) ? 0 : size;
}

void title_refresh(struct profile_process *process)
{
    char title[TITLE_BYTES];
    size_t size = place && !process->merged ? read_title(title) : 0;
    if (!size)
        return;
    /* PostgreSQL has a new title for each query, so one text is written over. */
    profile_ref ref = SHARED(process->title)
                          ?: store_claim(&mapping_store, sizeof(struct profile_text) + TITLE_BYTES,
                                         PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return;
    struct profile_text *text = mapping_at(ref);
    memcpy(text->bytes, title, size);
    memset(text->bytes + size, 0, TITLE_BYTES - size);
    text->size = TITLE_BYTES - 1;
    /* Pairs with a reader's acquire of the ref: the text has been filled. */
    __atomic_store_n(&process->title, ref, __ATOMIC_RELEASE);
}
