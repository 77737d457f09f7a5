#include "common/format/identity.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

#include "common/base/kernel.h"
#include "common/base/nanoseconds.h"
#include "common/base/text.h"

/* The kernel's fixed number for the pid namespace that holds all others. */
#define ROOT_PID_NAMESPACE 0xeffffffcU

enum { STAT_TICK_NS = 10000000 }; /* USER_HZ is 100 on both architectures */

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { STAT_STATE = 3, STAT_THREADS = 20, STAT_START = 22 };

static uint64_t number_at(const char *digits)
{
    uint64_t number = 0;
    for (; *digits >= '0' && *digits <= '9'; digits++)
        number = number * 10 + (uint64_t)(*digits - '0');
    return number;
}

/* Reads the start of a file as a string, which is empty on failure. Returns its size or -errno. */
static long read_start(const char *path, char *bytes, size_t capacity)
{
    long size = KERNEL(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC), file = size;
    if (file >= 0) {
        size = KERNEL(read, file, bytes, capacity - 1);
        KERNEL(close, file);
    }
    bytes[size > 0 ? size : 0] = '\0';
    return size;
}

/* The number in a link such as "412" or "pid:[4026531836]", or 0. */
static uint32_t linked_number(const char *path)
{
    char target[32] = "";
    KERNEL(readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    const char *bracket = strchr(target, '[');
    return (uint32_t)number_at(bracket ? bracket + 1 : target);
}

uint64_t identity_boot(void)
{
    char id[40];
    read_start("/proc/sys/kernel/random/boot_id", id, sizeof id);
    uint64_t folded = 0;
    for (const char *at = id; *at; at++)
        folded = folded * 131 + (uint8_t)*at;
    return folded;
}

uint32_t identity_pid_namespace(void)
{
    return linked_number("/proc/self/ns/pid");
}

uint32_t identity_time_namespace(void)
{
    /* All threads share it. The first way is shorter, but ends with the first thread. */
    return linked_number("/proc/self/ns/time") ?: linked_number("/proc/thread-self/ns/time");
}

struct status {
    bool is_zombie;
    uint64_t age_ns;
};

static const char *stat_field(const char *line, int number)
{
    const char *field = strrchr(line, ')');
    for (int at = STAT_STATE; field && at <= number; at++)
        field = strchr(field + 1, ' ');
    return field ? field + 1 : "";
}

static bool read_status(const char *folder, struct status *status)
{
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/%s/stat", folder);
    char line[448];
    read_start(path.bytes, line, sizeof line);
    if (!*stat_field(line, STAT_START + 1))
        return false;
    /* The kernel gives both by the caller's time namespace, so the age is the same in all. */
    uint64_t start_ns = number_at(stat_field(line, STAT_START)) * STAT_TICK_NS;
    uint64_t now_ns = nanoseconds_from_kernel(CLOCK_BOOTTIME);
    *status = (struct status){
        /* A first thread that has ended before the others shows the same state. */
        .is_zombie =
            *stat_field(line, STAT_STATE) == 'Z' && number_at(stat_field(line, STAT_THREADS)) == 1,
        .age_ns = now_ns > start_ns ? now_ns - start_ns : 0,
    };
    return true;
}

uint64_t identity_age_ns(void)
{
    struct status status;
    return read_status("self", &status) ? status.age_ns : 0;
}

int32_t identity_outer_pid(void)
{
    int32_t pid = (int32_t)linked_number("/proc/self");
    return pid == KERNEL(getpid) ? 0 : pid;
}

int64_t identity_epoch_ns(void)
{
    /* The coarse clocks move together, a tick at a time, so no delay between readings shows. */
    for (int tries = 0;; tries++) {
        uint64_t steady_ns = nanoseconds_from_kernel(CLOCK_MONOTONIC_COARSE);
        uint64_t date_ns = nanoseconds_from_kernel(CLOCK_REALTIME_COARSE);
        if (nanoseconds_from_kernel(CLOCK_MONOTONIC_COARSE) == steady_ns || tries == 2)
            return (int64_t)(date_ns - steady_ns);
    }
}

bool identity_epochs_agree(int64_t a_ns, int64_t b_ns)
{
    enum { TOLERANCE_NS = 1000 };
    return (uint64_t)a_ns - (uint64_t)b_ns + TOLERANCE_NS <= 2UL * TOLERANCE_NS;
}

void identity_describe_host(struct profile_header *header)
{
    header->boot = identity_boot();
    header->pid_namespace = identity_pid_namespace();
    header->time_namespace = identity_time_namespace();
    header->epoch_ns = identity_epoch_ns();
}

static bool shares_clock(const struct profile_header *header)
{
    uint32_t own = identity_time_namespace();
    return own && own == header->time_namespace && header->boot == identity_boot();
}

int64_t identity_clock_offset_ns(const struct profile_header *header)
{
    int64_t epoch_ns = identity_epoch_ns();
    if (!header->epoch_ns || identity_epochs_agree(epoch_ns, header->epoch_ns) ||
        shares_clock(header))
        return 0;
    /* The date is the one clock that namespaces have in common. */
    return (int64_t)((uint64_t)epoch_ns - (uint64_t)header->epoch_ns);
}

uint64_t identity_now_ns(const struct profile_header *header)
{
    return nanoseconds_from_kernel(CLOCK_MONOTONIC_RAW) +
           (uint64_t)identity_clock_offset_ns(header);
}

/* Whether a process of this age can have been there at `seen_ticks`. */
static bool is_old_enough(const struct profile_header *header, uint64_t seen_ticks, uint64_t age_ns)
{
    /* Across namespaces the present rests on the date, which may have been set since. */
    if (!age_ns || !seen_ticks || seen_ticks < header->start_ticks ||
        identity_clock_offset_ns(header))
        return true;
    unsigned __int128 seen_ns =
        (unsigned __int128)(seen_ticks - header->start_ticks) * header->ns_per_tick_q32 >> 32;
    uint64_t run_ns = nanoseconds_from_kernel(CLOCK_MONOTONIC_RAW) - header->start_monotonic_ns;
    /* The margin is for the counter's rate, the slewing of the clocks and our own delay. */
    enum { MARGIN_NS = 250000000, MARGIN_SHARE = 16 };
    return seen_ns + age_ns + MARGIN_NS + run_ns / MARGIN_SHARE >= run_ns;
}

/* For the process that now has the pid, whose folder in /proc is given. */
static enum presence judge(const struct profile_header *header, struct identity who,
                           const char *folder)
{
    struct status status;
    if (!read_status(folder, &status))
        return PRESENCE_DOUBTFUL;
    return status.is_zombie || !is_old_enough(header, who.seen_ticks, status.age_ns)
               ? PRESENCE_GONE
               : PRESENCE_ALIVE;
}

/* The pid that a process has in its own namespace, or 0 if that cannot be read. */
static int32_t inner_pid(const char *folder)
{
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/%s/status", folder);
    char lines[1024];
    long size = read_start(path.bytes, lines, sizeof lines);
    if (size == -ENOENT || size == -ESRCH)
        return -1;
    const char *line = strstr(lines, "\nNSpid:"), *end = line ? strchr(line + 1, '\n') : NULL;
    while (end && end > line && end[-1] != '\t')
        end--;
    return end ? (int32_t)number_at(end) : 0;
}

/* Sets *in_sight if the process shows that the caller can see into the namespace. */
static enum presence examine(const struct profile_header *header, struct identity who,
                             const char *folder, bool *in_sight)
{
    TEXT_LOCAL(path, 32);
    text_format(&path, "/proc/%s/ns/pid", folder);
    uint32_t namespace = linked_number(path.bytes); /* 0 for another user's */
    if (namespace && namespace != who.pid_namespace)
        return PRESENCE_GONE;
    *in_sight |= namespace != 0;
    int32_t pid = inner_pid(folder);
    /* One whose pid is the same here is of our own namespace, but for a chance. */
    bool is_ours = !namespace && pid == 1 && !strcmp(folder, "1");
    if (pid && (pid != who.pid || is_ours))
        return PRESENCE_GONE;
    enum presence presence = judge(header, who, folder);
    return presence == PRESENCE_ALIVE && !(pid && namespace) ? PRESENCE_DOUBTFUL : presence;
}

/* Looks among all processes for one of another namespace. */
static enum presence search(const struct profile_header *header, struct identity who, bool in_sight)
{
    long proc = KERNEL(openat, AT_FDCWD, "/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC), size = -1;
    enum presence best = PRESENCE_GONE;
    bool sees_init = false; /* else /proc hides other users' processes */
    _Alignas(8) char entries[1024];
    while (proc >= 0 && best != PRESENCE_ALIVE &&
           (size = KERNEL(getdents64, proc, entries, sizeof entries)) > 0) {
        for (long at = 0; at < size;) {
            const struct {
                uint64_t inode, offset;
                uint16_t size;
                char type, name[];
            } *entry = (const void *)(entries + at);
            at += entry->size;
            sees_init |= !strcmp(entry->name, "1");
            enum presence found = number_at(entry->name)
                                      ? examine(header, who, entry->name, &in_sight)
                                      : PRESENCE_GONE;
            best = found > best ? found : best;
        }
    }
    if (proc >= 0)
        KERNEL(close, proc);
    return best == PRESENCE_GONE && (size || !in_sight || !sees_init) ? PRESENCE_DOUBTFUL : best;
}

enum presence identity_presence(const struct profile_header *header, struct identity who)
{
    if (who.pid <= 0 || (header->boot && header->boot != identity_boot()))
        return PRESENCE_DOUBTFUL;
    uint32_t own = identity_pid_namespace();
    /* A tree's processes cannot leave the namespaces below that of its first. */
    if (who.pid_namespace && who.pid_namespace != own)
        return search(header, who,
                      own == ROOT_PID_NAMESPACE || (own && own == header->pid_namespace));
    /* Where nobody has /proc, there is no better guess than that all share a namespace. */
    bool is_named = who.pid_namespace || (!header->pid_namespace && (!own || header->version == 1));
    if (KERNEL(kill, who.pid, 0) == -ESRCH)
        return is_named ? PRESENCE_GONE : PRESENCE_DOUBTFUL;
    if (!is_named || linked_number("/proc/self") != KERNEL(getpid))
        return PRESENCE_DOUBTFUL;
    TEXT_LOCAL(folder, 16);
    text_format(&folder, "%d", who.pid);
    return judge(header, who, folder.bytes);
}
