#include "preload/sys/environment.h"

#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "common/base/text.h"
#include "common/settings/settings.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/glibc.h"

/* The loader's: where the kernel put argc, then argv, then the environment. */
extern void *__libc_stack_end; /* NOLINT(bugprone-reserved-identifier) */

enum { WITHDRAWN = '!' };

char *const *environment_arguments(void)
{
    return (char *const *)__libc_stack_end + 1;
}

long environment_argument_count(void)
{
    return *(const long *)__libc_stack_end;
}

static char *const *first_environment(void)
{
    return environment_arguments() + environment_argument_count() + 1;
}

char *const *environment_current(void)
{
    static char *const none[] = {NULL};
    return environ ? environ : glibc_is_present() ? first_environment() : none;
}

/* Programs write their title over the strings that the kernel gave them. */
static const char *kept(const char **slot, const char *string)
{
    if (!*slot)
        *slot = arena_copy(string, strlen(string));
    return *slot ?: "program";
}

const char *environment_executable(void)
{
    static const char *copy;
    return kept(&copy, (const char *)getauxval(AT_EXECFN) ?: environment_first_word());
}

const char *environment_first_word(void)
{
    static const char *copy;
    return kept(&copy, environment_arguments()[0] ?: "program");
}

const char *environment_program(void)
{
    const char *path = environment_executable(), *word = environment_first_word();
    /* These say nothing of the program; a script is better known by its own name than by argv[0].
     */
    bool nameless = !strncmp(path, "/proc/", 6) || !strncmp(path, "/dev/fd/", 8);
    bool may_be_title = attachment.number && strchr(word, ' ');
    return text_basename(nameless && !may_be_title ? word : path);
}

bool environment_add(char *variable)
{
    if (!environ)
        return false;
    size_t count = 0;
    while (environ[count])
        count++;
    /* Some code finds the kernel's auxiliary vector by walking past the end of `environ`. */
    char **vector = environ + count + 1;
    size_t vector_words = 0;
    while (environ == first_environment() && vector[vector_words])
        vector_words += 2;
    char **larger = arena_claim((count + 2 + vector_words + 2) * sizeof *larger);
    if (larger) {
        memcpy(larger, environ, count * sizeof *larger);
        /* Not at the end: servers take the last string for the end of the room for their title. */
        size_t place = count ? count - 1 : 0;
        larger[count] = larger[place];
        larger[place] = variable;
        memcpy(larger + count + 2, vector, vector_words * sizeof *larger);
        environ = larger;
    }
    return true;
}

bool environment_is_withdrawn(const char *ticket)
{
    return ticket[0] == WITHDRAWN;
}

void environment_withdraw(void)
{
    char *ticket = environ ? (char *)settings_variable(environ, ENVIRONMENT_JOIN) : NULL;
    if (ticket && ticket[0])
        ticket[0] = WITHDRAWN;
}
