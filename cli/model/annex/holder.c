#include "cli/model/annex/holder.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/nanoseconds.h"
#include "common/base/sandbox.h"

enum {
    LEAST_BYTES = 32 << 10,
    NAME_BYTES = 250, /* the kernel's limit */
    COPY_ROUNDS = 8,
    REST_FACTOR = 100,
    LEAST_REST_NS = 1000000000,
};

static uint64_t used_in(const struct store *store)
{
    uint64_t used = __atomic_load_n(&store->header->used_bytes, __ATOMIC_RELAXED);
    return used < store->mapped_bytes ? used : store->mapped_bytes;
}

static int make_memory(const struct store *profile, uint64_t bytes)
{
    char name[NAME_BYTES];
    struct text text = {.bytes = name, .capacity = sizeof name};
    text_format(&text, ANNEX_NAME_PREFIX "%s", profile->path);
    int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (fd < 0 || (!fchmod(fd, 0600) && !ftruncate(fd, (off_t)bytes) &&
                   !fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL)))
        return fd;
    close(fd);
    return -1;
}

/* Only what a writer needs: the run's identity and its clock. */
static void fill_header(struct store *store, const struct profile_header *run)
{
    struct profile_header *header = store->header;
    *header = (struct profile_header){
        .version = PROFILE_VERSION,
        .sizes = PROFILE_SIZES,
        .run_id = store->run_id,
        .capacity_bytes = store->mapped_bytes,
        .used_bytes = sizeof *header,
        .timing = run->timing,
        .rank = run->rank,
        .rank_count = run->rank_count,
        .creator_pid = run->creator_pid,
        .boot = run->boot,
        .pid_namespace = run->pid_namespace,
        .time_namespace = run->time_namespace,
        .epoch_ns = run->epoch_ns,
        .forbids_handover = run->forbids_handover,
    };
    memcpy(header->magic, PROFILE_MAGIC, sizeof header->magic);
    size_t clock_at = offsetof(struct profile_header, clock);
    memcpy((char *)header + clock_at, (const char *)run + clock_at,
           offsetof(struct profile_header, end_monotonic_ns) - clock_at);
}

/* The copy must fit in the profile, beside whatever else is counted there. */
static bool create(struct annex *annex, const struct store *profile)
{
    uint64_t bytes =
        (profile->mapped_bytes - used_in(profile)) / 4 * 3 & -(uint64_t)STORE_PAGE_BYTES;
    errno = ENOSPC;
    annex->fd = bytes < LEAST_BYTES ? -1 : make_memory(profile, bytes);
    if (annex->fd < 0)
        return false;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, annex->fd, 0);
    if (memory == MAP_FAILED) {
        close(annex->fd);
        return false;
    }
    annex->store = (struct store){
        .header = memory, .mapped_bytes = bytes, .limit_bytes = bytes, .run_id = profile->run_id};
    fill_header(&annex->store, profile->header);
    struct utsname system;
    annex->store.header->host = store_first_text(&annex->store, sandbox_host_name(&system));
    return true;
}

static void announce(struct annex *annex, struct store *profile, profile_ref ref)
{
    struct stat status = {0};
    fstat(annex->fd, &status);
    struct profile_section *section = store_at(profile, ref);
    *section = (struct profile_section){.name = PROFILE_SECTION_ANNEX, .listed = true};
    annex->entry = ref + sizeof *section / PROFILE_REF_UNIT;
    *(struct profile_annex *)store_at(profile, annex->entry) = (struct profile_annex){
        annex->uid, .holder_pid = getpid(), .holder_fd = annex->fd, .inode = status.st_ino};
    store_push(&profile->header->sections, &section->next, ref);
    /* Pairs with set_paused() in pause.c: either that finds the annex, or we find its word. */
    __atomic_thread_fence(__ATOMIC_SEQ_CST);
    annex->store.header->paused = __atomic_load_n(&profile->header->paused, __ATOMIC_SEQ_CST);
}

struct annex *annex_of_user(struct annex_holder *holder, uid_t uid)
{
    for (size_t i = 0; i < holder->count; i++)
        if (holder->annexes[i]->uid == uid)
            return holder->annexes[i];
    size_t size = sizeof(struct profile_section) + sizeof(struct profile_annex);
    profile_ref ref = holder->count < MOST_ANNEXES
                          ? store_claim(holder->profile, size, PROFILE_REF_UNIT, STORE_DETAIL)
                          : 0;
    errno = ENOSPC;
    struct annex *annex = ref ? calloc(1, sizeof *annex) : NULL;
    if (!annex || !create(annex, holder->profile)) {
        free(annex);
        return NULL;
    }
    annex->uid = uid;
    announce(annex, holder->profile, ref);
    return holder->annexes[holder->count++] = annex;
}

static void set_behind(struct annex *annex, const struct store *profile, bool is_behind)
{
    struct profile_annex *entry = store_at(profile, annex->entry);
    annex->is_behind = is_behind;
    entry->symbols = 0;
    /* Pairs with the acquire in view.c: a copy that is not behind is whole. */
    __atomic_store_n(&entry->is_behind, is_behind, __ATOMIC_RELEASE);
}

/* Each writer locks the memory through a description of its own. */
int annex_open(struct annex_holder *holder, struct annex *annex)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", annex->fd);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        flock(fd, LOCK_SH | LOCK_NB);
        set_behind(annex, holder->profile, true);
    }
    return fd;
}

static bool has_writer(const struct annex *annex)
{
    return flock(annex->fd, LOCK_EX | LOCK_NB) || flock(annex->fd, LOCK_UN);
}

bool annex_any_has_writer(const struct annex_holder *holder)
{
    for (size_t i = 0; i < holder->count; i++)
        if (has_writer(holder->annexes[i]))
            return true;
    return false;
}

/* Gives the copy room for the annex's first `bytes`. */
static bool extend(struct annex *annex, struct store *profile, uint64_t bytes)
{
    struct saved_piece last =
        annex->piece_count ? annex->pieces[annex->piece_count - 1] : (struct saved_piece){0};
    uint64_t offset = last.offset + last.size;
    if (bytes <= offset)
        return true;
    uint64_t size = (bytes - offset + STORE_PAGE_BYTES - 1) & -(uint64_t)STORE_PAGE_BYTES;
    struct saved_piece *pieces = reallocarray(annex->pieces, annex->piece_count + 1, sizeof last);
    if (!pieces)
        return false;
    annex->pieces = pieces;
    profile->commit_pause = 0;
    profile_ref ref = store_claim(profile, sizeof(struct profile_annex_piece) + size,
                                  ANNEX_PIECE_ALIGNMENT, STORE_DETAIL);
    if (!ref)
        return false;
    *(struct profile_annex_piece *)store_at(profile, ref) =
        (struct profile_annex_piece){last.ref, ANNEX_PIECE_MARK, offset, size};
    pieces[annex->piece_count++] = (struct saved_piece){ref, offset, size};
    /* Pairs with reader_follow() in view.c: a listed piece has its size. */
    __atomic_store_n(&((struct profile_annex *)store_at(profile, annex->entry))->pieces, ref,
                     __ATOMIC_RELEASE);
    return true;
}

static char *bytes_of(const struct store *profile, const struct saved_piece *piece)
{
    return ((struct profile_annex_piece *)store_at(profile, piece->ref))->bytes;
}

/* What has not changed is left alone, so that the disk need not write it again. */
static void copy_range(const struct annex *annex, const struct store *profile, uint64_t from,
                       uint64_t to)
{
    for (size_t i = 0; i < annex->piece_count; i++) {
        const struct saved_piece *piece = &annex->pieces[i];
        while (from < to && from < piece->offset + piece->size) {
            uint64_t page_end = (from | (STORE_PAGE_BYTES - 1)) + 1;
            size_t size = (page_end < to ? page_end : to) - from;
            char *copy = bytes_of(profile, piece) + (from - piece->offset);
            const char *source = (const char *)annex->store.header + from;
            if (memcmp(copy, source, size) != 0)
                memcpy(copy, source, size);
            from += size;
        }
    }
}

/* Writers may go on meanwhile, so this goes on until the copy holds all that it refers to. Returns
 * whether there was room. */
static bool save(struct annex *annex, struct store *profile)
{
    struct profile_header header = *annex->store.header;
    header.used_bytes = sizeof header;
    bool fits = extend(annex, profile, sizeof header);
    for (int round = 0; fits && round < COPY_ROUNDS; round++) {
        uint64_t used = used_in(&annex->store);
        if (used <= header.used_bytes)
            break;
        fits = extend(annex, profile, used);
        copy_range(annex, profile, header.used_bytes, used);
        header.used_bytes = used;
    }
    if (annex->piece_count)
        memcpy(bytes_of(profile, annex->pieces), &header, sizeof header);
    return fits;
}

void annex_save_all(struct annex_holder *holder, bool is_final)
{
    uint64_t start_ns = nanoseconds_now(CLOCK_MONOTONIC);
    for (size_t i = 0; i < holder->count; i++) {
        struct annex *annex = holder->annexes[i];
        bool is_over = is_final || !has_writer(annex);
        if (annex->is_behind && save(annex, holder->profile) && is_over)
            set_behind(annex, holder->profile, false);
    }
    uint64_t rest_ns = REST_FACTOR * (nanoseconds_now(CLOCK_MONOTONIC) - start_ns);
    holder->due_ns = start_ns + (rest_ns > LEAST_REST_NS ? rest_ns : LEAST_REST_NS);
}

void annex_save_if_due(struct annex_holder *holder)
{
    if (nanoseconds_now(CLOCK_MONOTONIC) >= holder->due_ns)
        annex_save_all(holder, false);
}
