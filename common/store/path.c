#include "common/store/path.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/settings/settings.h"

enum { PROGRAM_NAME_BYTES = 128 };

/* Stands for "any text" until the path has been quoted. */
#define WILDCARD "\1"

static void start_absolute(struct text *path, const char *relative)
{
    if (*relative == '/')
        return;
    char *folder = path->bytes + path->size;
    long size = KERNEL(getcwd, folder, path->capacity - path->size);
    if (size <= 0 || *folder != '/') {
        *folder = '\0';
        return;
    }
    path->size += (size_t)size - 1;
    if (size > 2)
        text_add(path, "/");
}

void store_path_absolute(struct text *path, const char *relative)
{
    start_absolute(path, relative);
    text_add(path, relative);
}

void store_default_folder(struct text *path, char *const *environment)
{
    const char *base = settings_variable(environment, "TMPDIR");
    if (!base || !*base)
        base = "/tmp";
    size_t size = strlen(base);
    while (size && base[size - 1] == '/')
        size--;
    start_absolute(path, base);
    text_append(path, base, size);
    text_format(path, "/cprof-%u", (unsigned)KERNEL(geteuid));
}

void store_path_mark(struct text *path, const char *mark)
{
    size_t size = sizeof STORE_EXTENSION - 1;
    bool extended = path->size >= size && !strcmp(path->bytes + path->size - size, STORE_EXTENSION);
    if (extended)
        path->size -= size;
    text_add(path, mark);
    if (extended)
        text_add(path, STORE_EXTENSION);
}

static void add_field(struct text *path, char field, const struct store_names *names, bool any_rank)
{
    if (field == 'e') {
        const char *name = text_basename(names->program);
        text_append(path, name, strnlen(name, PROGRAM_NAME_BYTES));
    } else if (field == '%') {
        text_add(path, "%");
    } else if (any_rank) {
        text_add(path, WILDCARD);
    } else if (field == 'h') {
        text_add(path, names->host);
    } else {
        int rank = names->rank.rank < 0 ? 0 : names->rank.rank;
        text_format(path, "%d", field == 'p' ? names->pid : rank);
    }
}

/* Returns whether there was a %r. */
static bool expand(struct text *path, const char *output, const struct store_names *names,
                   bool any_rank)
{
    bool has_rank = false;
    for (const char *field; (field = strchr(output, '%')) && field[1]; output = field + 2) {
        text_append(path, output, (size_t)(field - output));
        add_field(path, field[1], names, any_rank);
        has_rank |= field[1] == 'r';
    }
    text_add(path, output);
    return has_rank;
}

static bool is_folder(const struct text *path)
{
    struct stat status;
    return (path->size && path->bytes[path->size - 1] == '/') ||
           (!KERNEL(newfstatat, AT_FDCWD, path->bytes, &status, 0) && S_ISDIR(status.st_mode));
}

uint32_t store_path_hash(const char *string)
{
    uint32_t hash = 2166136261;
    for (; *string; string++)
        hash = (hash ^ (unsigned char)*string) * 16777619;
    return hash;
}

/* Default names hold a pid, so nothing else would tell a job's files from an earlier job's. */
static void mark_job(struct text *path, const char *job)
{
    TEXT_LOCAL(mark, 16);
    text_format(&mark, ".job%08x", store_path_hash(job));
    store_path_mark(path, mark.bytes);
}

static void build(struct text *path, const char *output, const struct store_names *names,
                  bool any_rank)
{
    if (*output)
        start_absolute(path, output);
    else
        store_default_folder(path, names->environment);
    while (output[0] == '.' && output[1] == '/' && output[2])
        output += 2;
    bool has_rank = expand(path, output, names, any_rank);
    bool among_ranks = names->rank.rank >= 0 && names->rank.count != 1;
    if (!*output || is_folder(path)) {
        text_add(path, path->bytes[path->size - 1] == '/' ? "" : "/");
        expand(path, "%e-%p" STORE_EXTENSION, names, any_rank);
        if (among_ranks && *names->rank.job)
            mark_job(path, names->rank.job);
    }
    if (among_ranks && !has_rank) {
        TEXT_LOCAL(mark, 24);
        expand(&mark, ".rank%r", names, any_rank);
        store_path_mark(path, mark.bytes);
    }
}

void store_path(struct text *path, const char *output, const struct store_names *names)
{
    build(path, output, names, false);
}

void store_path_of_ranks(struct text *word, const char *output, const struct store_names *names)
{
    TEXT_LOCAL(path, 4096);
    build(&path, output, names, true);
    /* A folder stands for its newest job, where a pattern would take in older ones. */
    char *name = (char *)text_basename(path.bytes);
    if (name > path.bytes && !strcmp(name, WILDCARD STORE_EXTENSION) &&
        strchr(path.bytes, *WILDCARD) == name && strchr(output, '/'))
        *name = '\0';
    for (const char *c = path.bytes; *c; c++) {
        if (strchr(" \t\n!\"#$&'()*;<>?[\\]^`{|}~", *c))
            text_add(word, "\\");
        text_append(word, *c == *WILDCARD ? "*" : c, 1);
    }
}
