#include "cli/cmd/attach/session.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <stdlib.h>
#include <string.h>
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

/* The kernel follows this list as we die. It is not libc's, whose links would lie in the profile,
 * for any of the hosts to change. */
static void hold_alive_lock(uint32_t *word)
{
    static struct robust_list_head head;
    static struct robust_list link = {&head.list};
    head = (struct robust_list_head){.list = {&link}, .futex_offset = (char *)word - (char *)&link};
    syscall(SYS_set_robust_list, &head, sizeof head);
    __atomic_store_n(word, (uint32_t)gettid(), __ATOMIC_SEQ_CST);
}

void session_begin(struct session *session)
{
    struct region_list own = host_regions(getpid());
    const struct region *region = host_region_at(&own, (uintptr_t)session->store->header);
    if (region) {
        session->device = region->device;
        session->inode = region->inode;
    }
    host_free_regions(&own);
    session->alive_lock =
        store_claim(session->store, sizeof(uint64_t), PROFILE_REF_UNIT, STORE_ESSENTIAL);
    hold_alive_lock(store_at(session->store, session->alive_lock));
}

static bool enter(const struct session *session, struct candidate *candidate, long *result)
{
    struct host *host = &candidate->host;
    struct attach_request head = {.run_id = session->store->run_id,
                                  .alive_lock = session->alive_lock};
    int request = request_write(host, head, &candidate->filters);
    /* Each writer locks the file through a description of its own. */
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", session->counts);
    int counts = request < 0 ? -1 : open(path, O_RDWR | O_CLOEXEC);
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

bool session_join(const struct session *session, struct candidate *candidate)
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
        found = list.regions[i].inode == session->inode &&
                list.regions[i].device == session->device && list.regions[i].access[1] == 'w';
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
void session_end(const struct session *session)
{
    enum { MOST_ROUNDS = 8 };
    /* Each process stops by itself when it notices. Those that are idle have to be told. */
    __atomic_store_n((uint32_t *)store_at(session->store, session->alive_lock), 0,
                     __ATOMIC_SEQ_CST);
    bool may_have_forked = true;
    for (int round = 0; may_have_forked && round < MOST_ROUNDS; round++) {
        struct pid_list all = tasks_processes();
        may_have_forked = false;
        for (size_t i = all.count; i--;)
            if (session_includes(session, all.pids[i]))
                may_have_forked |= leave(session, all.pids[i]);
        free(all.pids);
    }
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
