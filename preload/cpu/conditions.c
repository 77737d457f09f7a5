#include "preload/cpu/conditions.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "preload/arch/signals.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/record/lanes.h"
#include "preload/sys/confine.h"
#include "preload/sys/environment.h"
#include "preload/sys/file.h"

static bool is_emulated;
static unsigned safe_filters; /* the process's own, while it is under no other */

struct confinement {
    uint64_t filters;
    bool was_voluntary; /* a process without privileges must give up gaining any first */
};

static struct confinement confinement_in(const char *path)
{
    char status[4096];
    if (file_read(path, status, sizeof status) <= 0)
        return (struct confinement){0};
    return (struct confinement){file_number_after(status, "\nSeccomp_filters:\t"),
                                file_number_after(status, "\nNoNewPrivs:\t")};
}

/* A filter cannot be read back. But one that a privileged runtime has laid on a whole container
 * must suit any program. One that is made for a single program may kill at any call. */
unsigned conditions_trusted_filters(void)
{
    if (KERNEL(prctl, PR_GET_SECCOMP) <= 0)
        return 0;
    struct confinement own = confinement_in("/proc/self/status");
    bool is_containers =
        !own.was_voluntary && own.filters == confinement_in("/proc/1/status").filters;
    return is_containers ? (unsigned)own.filters : 0;
}

/* Filters are only ever added, so one that an untraced program has installed shows in their number.
 */
void conditions_check_filters(void)
{
    long mode = KERNEL(prctl, PR_GET_SECCOMP);
    /* qemu-user refuses all of seccomp. */
    is_emulated = mode == -EINVAL;
    if (!mode || is_emulated)
        return;
    if (run_outlets.safe_filters)
        safe_filters = (unsigned)confinement_in("/proc/self/status").filters;
    confine_allow_extras(safe_filters && safe_filters <= run_outlets.safe_filters);
}

/* A vfork child has its parent's environment, but not its filters. A copy of the environment that
 * was made earlier keeps the lower number, which errs on the safe side. */
void conditions_note_filter(bool allows_samples)
{
    char *ticket = environ ? (char *)settings_variable(environ, ENVIRONMENT_JOIN) : NULL;
    if (ticket && lane_process() == process_self)
        outlets_set_safe_filters(
            ticket, allows_samples ? __atomic_add_fetch(&safe_filters, 1, __ATOMIC_RELAXED) : 0);
}

static uint32_t version_in_notes(const char *notes, size_t size)
{
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= size;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t value = at + sizeof *note + ((note->n_namesz + 3) & ~3U);
        if (!note->n_type && note->n_namesz == sizeof "Linux" && note->n_descsz == 4 &&
            !memcmp(note + 1, "Linux", sizeof "Linux"))
            return *(const uint32_t *)(notes + value);
        at = value + ((note->n_descsz + 3) & ~3U);
    }
    return 0;
}

/* Linux signs its vDSO with its version. That takes no system call, and is missing or old under
 * gVisor and valgrind, whatever uname says. */
static uint32_t kernel_version(void)
{
    int error = errno;
    const char *image = (const char *)getauxval(AT_SYSINFO_EHDR);
    errno = error;
    const ElfW(Ehdr) *header = (const void *)image;
    uint32_t version = 0;
    for (unsigned i = 0; header && i < header->e_phnum && !version; i++) {
        const ElfW(Phdr) *segment = (const ElfW(Phdr) *)(image + header->e_phoff) + i;
        if (segment->p_type == PT_NOTE)
            version = version_in_notes(image + segment->p_offset, segment->p_filesz);
    }
    return version;
}

static bool is_under_valgrind(void)
{
    for (const struct link_map *map = _r_debug.r_map; map; map = map->l_next)
        if (!strncmp(text_basename(map->l_name), "vgpreload_core", strlen("vgpreload_core")))
            return true;
    return false;
}

const char *conditions_obstacle(void)
{
    if (!confine_allows_extras())
        return CONDITIONS_FILTER;
    if (is_emulated || is_under_valgrind())
        return "under an emulator, a CPU timer could interrupt the program's waits";
    if (kernel_version() < ARCH_SAMPLING_KERNEL)
        return "on this kernel, a CPU timer could interrupt the program's waits";
    return NULL;
}

uint32_t conditions_most_timers(void)
{
    /* A program that sets a lower limit than this may count on every signal of it. */
    enum { LEAST_LIMIT = 1024, SHARE_OF_LIMIT = 4 };
    struct rlimit limit = {0};
    KERNEL(prlimit64, 0, RLIMIT_SIGPENDING, NULL, &limit);
    if (limit.rlim_cur < LEAST_LIMIT)
        return 0;
    return (limit.rlim_cur < UINT32_MAX ? (uint32_t)limit.rlim_cur : UINT32_MAX) / SHARE_OF_LIMIT;
}
