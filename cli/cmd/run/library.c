#include "cli/cmd/run/library.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/term/message.h"
#include "common/base/image.h"
#include "common/store/file.h"
#include "common/store/path.h"

/* The library's folder as seen from the command's: in the build tree, then once installed. */
static const char *const places[] = {"../preload", CPROF_BINDIR_TO_LIBDIR, "."};

static char *search(void)
{
    /* A container's first process may have to mount /proc itself. */
    const char *started_as = (const char *)getauxval(AT_EXECFN);
    char *self = realpath("/proc/self/exe", NULL) ?: realpath(started_as, NULL), *found = NULL;
    const char *folder = self ? dirname(self) : CPROF_LIBDIR;
    for (size_t i = 0; !found && i < sizeof places / sizeof *places; i++) {
        TEXT_LOCAL(path, PATH_MAX);
        text_format(&path, "%s/%s/" IMAGE_LIBRARY_NAME, folder, places[i]);
        found = realpath(path.bytes, NULL);
    }
    if (!found)
        found = realpath(CPROF_LIBDIR "/" IMAGE_LIBRARY_NAME, NULL);
    if (!found)
        message("cannot find " IMAGE_LIBRARY_NAME " near %s or in " CPROF_LIBDIR
                "; build or install it",
                folder);
    free(self);
    return found;
}

/* Links to the library's folder from the user's private one. The link stays, since the command's
 * daemons may start programs long after we have gone. */
static char *link_to(char *library)
{
    TEXT_LOCAL(link, PATH_MAX);
    TEXT_LOCAL(problem, 2 * PATH_MAX);
    store_default_folder(&link, environ);
    if (strpbrk(link.bytes, IMAGE_PRELOAD_SPECIALS)) {
        link.size = 0;
        store_default_folder(&link, NULL);
    }
    const char *name = text_basename(library), *folder = dirname(library);
    text_format(&link, "/lib-%08x", store_path_hash(folder));
    int fd = store_file_folder(link.bytes, true, &problem);
    if (fd >= 0) {
        if (symlinkat(folder, fd, strrchr(link.bytes, '/') + 1) && errno != EEXIST)
            store_file_blame(&problem, link.bytes, -errno);
        close(fd);
    }
    if (problem.size) {
        message("LD_PRELOAD cannot hold the path %s, and a link failed: %s", folder, problem.bytes);
        return NULL;
    }
    text_format(&link, "/%s", name);
    return strdup(link.bytes);
}

/* Frees `library`, unless it returns it. */
static char *made_loadable(char *library)
{
    if (!library || !strpbrk(library, IMAGE_PRELOAD_SPECIALS))
        return library;
    char *link = link_to(library);
    free(library);
    return link;
}

char *library_find(void)
{
    return made_loadable(search());
}

/* The loader would only warn, and run the command without the tool. */
static const char *tool_problem(const char *path)
{
    if (strpbrk(text_basename(path), IMAGE_PRELOAD_SPECIALS))
        return "LD_PRELOAD cannot hold a space, a colon or a $; rename the file";
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return strerror(errno);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    GElf_Ehdr header;
    bool is_shared = gelf_getehdr(elf, &header) && header.e_type == ET_DYN;
    elf_end(elf);
    close(fd);
    return is_shared ? NULL : "not a shared library; build it with -shared -fPIC";
}

char *library_find_tool(const char *path)
{
    char *tool = realpath(path, NULL);
    const char *problem = tool ? tool_problem(tool) : strerror(errno);
    if (!problem)
        return made_loadable(tool);
    message("--tool %s: %s", path, problem);
    free(tool);
    return NULL;
}
