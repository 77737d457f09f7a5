#include "cli/cmd/attach/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cli/cmd/attach/guest.h"
#include "cli/cmd/attach/obstacles.h"
#include "cli/cmd/attach/request.h"
#include "cli/term/message.h"

bool session_examine(const struct session *session, struct candidate *candidate, pid_t pid)
{
    struct host *host = &candidate->host;
    candidate->filters = (struct filter_list){0};
    return host_open(host, pid) && obstacles_check(host, session->library) &&
           seccomp_examine(host, &candidate->filters);
}

void session_forget(struct candidate *candidate)
{
    host_close(&candidate->host);
    free(candidate->filters.bytes);
}

/* The kernel follows this list as we die. It is not libc's, whose links would lie beside the locks,
 * for any of the hosts to change. */
static struct robust_list_head alive_locks;

/* All links must be equally far from their locks, so each has a private page before its lock's. */
static uint32_t *hold_alive_lock(int fd, profile_ref lock)
{
    size_t page = (size_t)getpagesize(), offset = (size_t)lock * PROFILE_REF_UNIT;
    char *pages = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED ||
        mmap(pages + page, page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
             (off_t)(offset & -page)) == MAP_FAILED)
        return NULL;
    struct robust_list *link = (struct robust_list *)(pages + offset % page);
    uint32_t *word = (uint32_t *)((char *)link + page);
    link->next = alive_locks.list.next;
    __atomic_store_n(&alive_locks.list.next, link, __ATOMIC_SEQ_CST);
    __atomic_store_n(word, (uint32_t)gettid(), __ATOMIC_SEQ_CST);
    return word;
}

static void release_alive_locks(const struct session *session)
{
    size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < session->count; i++)
        __atomic_store_n(session->destinations[i].alive_word, 0, __ATOMIC_SEQ_CST);
    alive_locks.list.next = &alive_locks.list;
    for (size_t i = 0; i < session->count; i++)
        munmap((char *)((uintptr_t)session->destinations[i].alive_word & -page) - page, 2 * page);
}

/* NULL with errno set. */
static struct destination *add_destination(struct session *session, struct annex *annex)
{
    struct store *store = annex ? &annex->store : session->store;
    struct destination *added = &session->destinations[session->count];
    struct region_list own = host_regions(getpid());
    const struct region *region = host_region_at(&own, (uintptr_t)store->header);
    *added = (struct destination){annex, .device = region ? region->device : 0,
                                  .inode = region ? region->inode : 0};
    host_free_regions(&own);
    added->alive_lock = store_claim(store, sizeof(uint64_t), PROFILE_REF_UNIT, STORE_ESSENTIAL);
    errno = ENOSPC;
    if (!added->alive_lock || !(added->alive_word = hold_alive_lock(
                                    annex ? annex->fd : session->counts, added->alive_lock)))
        return NULL;
    session->count++;
    return added;
}

bool session_begin(struct session *session)
{
    session->holder.profile = session->store;
    alive_locks = (struct robust_list_head){{&alive_locks.list}, .futex_offset = getpagesize()};
    syscall(SYS_set_robust_list, &alive_locks, sizeof alive_locks);
    return add_destination(session, NULL);
}

/* Whether it could open the profile anyway. In a container, even our own user cannot. */
static bool is_our_equal(const struct host *host)
{
    char path[32];
    struct stat ours, theirs;
    snprintf(path, sizeof path, "/proc/%d/ns/mnt", host->tid);
    return host->status.uid == geteuid() && !stat("/proc/self/ns/mnt", &ours) &&
           !stat(path, &theirs) && ours.st_ino == theirs.st_ino;
}

/* NULL with errno set. */
static const struct destination *destination_of(struct session *session, const struct host *host)
{
    if (is_our_equal(host))
        return session->destinations;
    struct annex *annex = annex_of_user(&session->holder, host->status.uid);
    for (size_t i = 0; annex && i < session->count; i++)
        if (session->destinations[i].annex == annex)
            return &session->destinations[i];
    return annex ? add_destination(session, annex) : NULL;
}

/* Each writer locks the file through a description of its own. */
static int open_destination(struct session *session, const struct destination *destination)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", session->counts);
    return destination->annex ? annex_open(&session->holder, destination->annex)
                              : open(path, O_RDWR | O_CLOEXEC);
}

static bool enter(struct session *session, struct candidate *candidate, long *result)
{
    struct host *host = &candidate->host;
    const struct destination *destination = destination_of(session, host);
    if (!destination)
        return host_fail(host, "there is no room for its counts: %s; try a larger --max-size",
                         strerror(errno));
    struct attach_request head = {.run_id = session->store->run_id,
                                  .alive_lock = destination->alive_lock};
    int request = request_write(host, head, &candidate->filters);
    int counts = request < 0 ? -1 : open_destination(session, destination);
    bool entered = counts < 0 ? host_fail(host, "%s", strerror(errno))
                              : guest_enter(host, counts, request, result);
    close(counts);
    close(request);
    return entered;
}

static bool explain(struct host *host, long result)
{
    if (result == -EBUSY || result == -EAGAIN)
        return host_fail(host, "another 'cprof attach' has it; end that one, or read its profile "
                               "with 'cprof top'");
    if (result == -EEXIST)
        return host_fail(host, OBSTACLES_PRELOADED);
    if (result == -EPROTO)
        return host_fail(host,
                         "it has loaded another version of cprof's library; use that version, "
                         "or restart it");
    if (result == -EBADF)
        return host_fail(host, "it could not be handed the profile: it is out of descriptors, or a "
                               "security module forbids that");
    return host_fail(host, "it cannot map the profile: %s; try a smaller --max-size",
                     strerror((int)-result));
}

bool session_join(struct session *session, struct candidate *candidate)
{
    struct host *host = &candidate->host;
    bool was_loaded = host->library;
    long result = -EAGAIN;
    if (!guest_load(host, session->library))
        return false;
    for (int tries = 0; result == -EAGAIN && tries < 2; tries++)
        if ((was_loaded && !guest_await_quiet(host)) || !enter(session, candidate, &result))
            return false;
    return !result || explain(host, result);
}

static bool maps_profile(const struct session *session, pid_t tid)
{
    struct region_list list = host_regions(tid);
    bool found = false;
    for (size_t i = 0; i < list.count && !found; i++)
        for (size_t k = 0; k < session->count && list.regions[i].access[1] == 'w'; k++)
            found |= list.regions[i].inode == session->destinations[k].inode &&
                     list.regions[i].device == session->destinations[k].device;
    host_free_regions(&list);
    return found;
}

bool session_includes(const struct session *session, pid_t pid)
{
    return pid != getpid() && maps_profile(session, pid);
}

/* Returns whether the process has let go of the profile. */
static bool leave(const struct session *session, pid_t pid)
{
    static struct host host;
    bool is_open = host_open(&host, pid) && host_read_modules(&host);
    /* Without the library it is a reader, or a command that pauses. */
    if (is_open && host.library && !guest_leave(&host) && session_includes(session, pid))
        message("pid %d will stop tracing at its next call: %s", pid, host.problem);
    bool has_left = is_open && host.library && !session_includes(session, pid);
    host_close(&host);
    return has_left;
}

/* The profile lists the processes too, but any of them can forge that. */
void session_end(struct session *session)
{
    enum { MOST_ROUNDS = 8 };
    /* Each process stops by itself when it notices. Those that are idle have to be told. */
    release_alive_locks(session);
    bool may_have_forked = true;
    for (int round = 0; may_have_forked && round < MOST_ROUNDS; round++) {
        struct pid_list all = tasks_processes();
        may_have_forked = false;
        for (size_t i = all.count; i--;)
            if (session_includes(session, all.pids[i]))
                may_have_forked |= leave(session, all.pids[i]);
        free(all.pids);
    }
    annex_save_all(&session->holder, true);
}

/* 0 when the profile is full. */
static profile_ref add_text(struct store *store, const char *string)
{
    size_t size = strlen(string);
    profile_ref ref =
        store_claim(store, sizeof(struct profile_text) + size + 1, PROFILE_REF_UNIT, STORE_DETAIL);
    struct profile_text *text = store_at(store, ref);
    if (ref) {
        text->size = (uint32_t)size;
        memcpy(text->bytes, string, size + 1);
    }
    return ref;
}

void session_note_missed(const struct session *session, const struct host *host, bool says_so)
{
    struct store *store = session->store;
    if (says_so)
        message("cannot attach to %s (pid %d): %s", host->status.name, host->pid, host->problem);
    profile_ref ref =
        store_claim(store, sizeof(struct profile_gap), PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return;
    struct profile_gap *gap = store_at(store, ref);
    *gap = (struct profile_gap){.kind = GAP_UNTRACED_PROCESS,
                                .subject = add_text(store, host->status.name),
                                .detail = add_text(store, host->problem),
                                .listed = true,
                                .count = 1};
    store_push(&store->header->gaps, &gap->next, ref);
}
