#include "preload/attach/entry.h"

#include <errno.h>
#include <linux/futex.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "common/base/kernel.h"
#include "common/store/outlets.h"
#include "preload/attach/old_threads.h"
#include "preload/attach/renewal.h"
#include "preload/cpu/timer_signal.h"
#include "preload/hook/modules/patch.h"
#include "preload/profile/gap.h"
#include "preload/profile/process.h"
#include "preload/python/interpreter.h"
#include "preload/python/lives.h"
#include "preload/runtime/ending.h"
#include "preload/runtime/runtime.h"
#include "preload/sys/apart.h"
#include "preload/sys/arena.h"
#include "preload/sys/attachment.h"
#include "preload/sys/confine.h"
#include "preload/sys/elf.h"
#include "preload/sys/environment.h"
#include "preload/sys/mapped_list.h"
#include "preload/sys/side_stack.h"
#include "preload/sys/signals.h"
#include "preload/thread/bare_child.h"
#include "preload/wrap/streams/tables.h"

enum { MOST_VARIABLES = 64 };
_Static_assert((int)ATTACH_TIMER_SIGNAL == (int)TIMER_SIGNAL, "the command looks for it");

/* In the profile; NULL unless there is something to undo. */
static const uint32_t *alive_lock;

static bool command_lives(void)
{
    const uint32_t *word = __atomic_load_n(&alive_lock, __ATOMIC_RELAXED);
    /* If the program has taken the profile's addresses, the word is gone too. */
    return word && !runtime_is_untraced() && SHARED(*word) & FUTEX_TID_MASK;
}

/* Threads in the middle of a probe go on in private memory, and the file is free to be finished.
 * Only what they could have claimed is writable, which spares the system's commit limit. */
static void let_go_of_profile(void)
{
    enum { AMPLE_BYTES = 8 << 20 };
    window_limit(&mapping_store, mapping_store.mapped_bytes);
    uint64_t all = mapping_store.mapped_bytes;
    uint64_t writable =
        (SHARED(mapping_store.header->committed_bytes) & -AMPLE_BYTES) + 2 * AMPLE_BYTES;
    writable = writable < all ? writable : all;
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
    KERNEL(mmap, mapping_store.header, writable, PROT_READ | PROT_WRITE, flags, -1, 0);
    if (writable < all)
        KERNEL(mmap, (char *)mapping_store.header + writable, all - writable, PROT_READ, flags, -1,
               0);
    mapped_list_add((uintptr_t)mapping_store.header, all);
}

static void undo_all(void *unused)
{
    (void)unused;
    journal_lock();
    if (alive_lock) {
        bool has_profile = !runtime_is_untraced();
        patch_undo_all();
        stream_tables_restore();
        python_lives_leave();
        ending_detach();
        if (has_profile)
            let_go_of_profile();
        __atomic_store_n(&alive_lock, NULL, __ATOMIC_RELAXED);
    }
    journal_unlock();
}

static void undo_all_saving_vectors(void *unused)
{
    arch_call_saving_vectors(undo_all, unused);
}

static void leave_if_abandoned(void)
{
    if (!__atomic_load_n(&alive_lock, __ATOMIC_RELAXED) || command_lives() || lane_locals.guard ||
        (lane_locals.own && lane_locals.own->borrowed))
        return;
    ON_SIDE_STACK(undo_all_saving_vectors, NULL);
}

static void check_command(void)
{
    if (bare_is_caller())
        return;
    attachment_renew_thread();
    leave_if_abandoned();
}

/* NULL if it cannot be read. */
static struct attach_request *read_request(int fd)
{
    struct stat status;
    char *bytes = KERNEL(fstat, fd, &status) ? NULL : arena_claim((size_t)status.st_size);
    return bytes && KERNEL(pread64, fd, bytes, status.st_size, 0) == status.st_size ? (void *)bytes
                                                                                    : NULL;
}

/* Returns what follows them. */
static char *apply_filters(char *at, uint32_t count, bool *allows_samples)
{
    for (uint32_t i = 0; i < count; i++) {
        struct sock_fprog filter = {(unsigned short)*(uint64_t *)at,
                                    (void *)(at + sizeof(uint64_t))};
        *allows_samples &= confine_would_allow_extras(&filter);
        confine_apply(&filter);
        at = (char *)(filter.filter + filter.len);
    }
    return at;
}

static void start_tracing(const struct attach_request *request, void (*open_doors)(void))
{
    const struct attach_thread *threads = (const void *)(request + 1);
    bool allows_samples = true;
    char *strings = apply_filters((char *)(threads + request->thread_count), request->filter_count,
                                  &allows_samples);
    char *environment[MOST_VARIABLES + 1] = {0};
    for (int i = 0; *strings && i < MOST_VARIABLES; strings += strlen(strings) + 1)
        environment[i++] = strings;
    char *ticket = (char *)settings_variable(environment, ENVIRONMENT_JOIN);
    if (ticket && request->filter_count)
        outlets_set_safe_filters(ticket, allows_samples ? request->filter_count : 0);
    runtime_attach(environment);
    /* The kernel's totals of IO go back to before the attachment. */
    process_self->skips_io = true;
    python_start_late();
    /* The calling thread must not take its own lane until it is back in the program. */
    lane_use(&lane_closed);
    for (uint32_t i = 0; i < request->thread_count; i++)
        old_threads_add(&threads[i]);
    alive_lock = mapping_at(request->alive_lock);
    open_doors();
    lane_use(NULL);
}

static long enter(int profile_fd, int request_fd, void (*open_doors)(void))
{
    char version[sizeof((struct attach_request *)0)->version] = "";
    long result = KERNEL(pread64, request_fd, version, sizeof version - 1, 0);
    if (result < 0 || strcmp(version, CPROF_VERSION) != 0)
        return result < 0 ? result : -EPROTO;
    if (alive_lock) {
        bool is_taken = command_lives();
        leave_if_abandoned();
        return is_taken ? -EBUSY : -EAGAIN;
    }
    attachment.renew_thread = renewal_of_thread;
    attachment.check_command = check_command;
    renewal_of_library();
    const struct attach_request *request = read_request(request_fd);
    mapping_store.place = apart_profile_place();
    result = request ? store_join_descriptor(&mapping_store, profile_fd, request->run_id) : -ENOMEM;
    if (result) {
        mapping_store.header = NULL;
        return result == -ESTALE ? -EPROTO : result;
    }
    start_tracing(request, open_doors);
    return 0;
}

long entry_act(enum attach_action action, int profile_fd, int request_fd, void (*open_doors)(void))
{
    if (!attachment_loaded_us(elf_self()))
        return -EEXIST;
    if (action == ATTACH_ENTER)
        return enter(profile_fd, request_fd, open_doors);
    attachment_check_command();
    return 0;
}
