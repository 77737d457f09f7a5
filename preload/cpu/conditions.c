#include "preload/cpu/conditions.h"

#include <elf.h>
#include <errno.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include "common/base/kernel.h"
#include "preload/arch/signals.h"
#include "preload/profile/mapping.h"
#include "preload/sys/confine.h"
#include "preload/sys/file.h"

static bool is_emulated;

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
static bool filters_are_a_containers(void)
{
    struct confinement own = confinement_in("/proc/self/status");
    return own.filters && !own.was_voluntary &&
           own.filters == confinement_in("/proc/1/status").filters;
}

void conditions_check_filters(bool opens_run)
{
    uint32_t *filters = &mapping_store.header->filters;
    long mode = KERNEL(prctl, PR_GET_SECCOMP);
    /* qemu-user refuses all of seccomp. */
    is_emulated = mode == -EINVAL;
    if (!mode || is_emulated)
        return;
    if (opens_run && SHARED(*filters) == FILTERS_UNKNOWN && filters_are_a_containers())
        conditions_note_filter(true);
    confine_allow_extras(SHARED(*filters) == FILTERS_ALLOW_SAMPLES);
}

void conditions_note_filter(bool allows_samples)
{
    uint32_t *filters = &mapping_store.header->filters, unknown = FILTERS_UNKNOWN;
    if (allows_samples)
        __atomic_compare_exchange_n(filters, &unknown, FILTERS_ALLOW_SAMPLES, false,
                                    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    else
        __atomic_store_n(filters, FILTERS_FORBID_SAMPLES, __ATOMIC_RELAXED);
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
