#include "cli/model/annex/view.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/query/figures.h"

size_t annex_find_all(struct reader *profile, profile_ref entries[MOST_ANNEXES])
{
    enum { MOST_SECTIONS = 2 * MOST_ANNEXES };
    const struct profile_section *section;
    size_t count = 0;
    profile_ref ref = reader_follow(&profile->header->sections);
    for (int i = 0; i < MOST_SECTIONS && count < MOST_ANNEXES &&
                    (section = READER_AT(profile, struct profile_section, ref));
         i++, ref = section->next) {
        profile_ref entry = ref + sizeof *section / PROFILE_REF_UNIT;
        if (!strncmp(section->name, PROFILE_SECTION_ANNEX, sizeof section->name) &&
            READER_AT(profile, struct profile_annex, entry))
            entries[count++] = entry;
    }
    return count;
}

/* The pid may be another process's by now, and even opening a FIFO or a device has effects. */
int annex_open_memory(const struct profile_annex *entry, int access)
{
    char path[48];
    struct stat status;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", entry->holder_pid, entry->holder_fd);
    if (stat(path, &status) || !S_ISREG(status.st_mode) || status.st_ino != entry->inode)
        return -1;
    int fd = open(path, access | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    int seals = fd < 0 ? -1 : fcntl(fd, F_GET_SEALS);
    if (seals >= 0 && seals & F_SEAL_SHRINK)
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

static bool map_memory(struct reader *annex, const struct profile_annex *entry)
{
    int fd = annex_open_memory(entry, O_RDONLY);
    if (fd < 0)
        return false;
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    void *memory = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    close(fd);
    if (memory == MAP_FAILED)
        return false;
    annex->bytes = memory;
    annex->mapped_bytes = size;
    return true;
}

/* Returns its bytes, and gives its head. No copy is larger than the profile that holds it. */
static const char *piece_at(struct reader *profile, profile_ref ref,
                            struct profile_annex_piece *head)
{
    const struct profile_annex_piece *piece = READER_AT(profile, struct profile_annex_piece, ref);
    if (!piece)
        return NULL;
    *head = *piece;
    if (head->offset > profile->mapped_bytes || head->size > profile->mapped_bytes) {
        profile->faults++;
        return NULL;
    }
    return reader_span(profile, ref, sizeof *piece + head->size) ? piece->bytes : NULL;
}

static void add_symbols(struct profile_header *header, const struct profile_annex_piece *piece,
                        const char *bytes)
{
    memcpy((char *)header + piece->offset, bytes, piece->size);
    header->symbols = (profile_ref)(piece->offset / PROFILE_REF_UNIT);
    header->used_bytes = header->capacity_bytes = piece->offset + piece->size;
}

static void assemble_copy(struct reader *annex, struct reader *profile,
                          const struct profile_annex *entry)
{
    struct profile_annex_piece piece, symbols = {0};
    const char *bytes = piece_at(profile, reader_follow(&entry->pieces), &piece);
    const char *symbol_bytes = piece_at(profile, entry->symbols, &symbols);
    if (!bytes || piece.offset + piece.size < sizeof(struct profile_header))
        return;
    uint64_t end = piece.offset + piece.size;
    uint64_t size = end + excess_of(symbols.offset + symbols.size, end);
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED)
        return;
    for (; bytes && piece.size && piece.offset + piece.size == end;
         bytes = piece_at(profile, piece.next, &piece)) {
        memcpy(copy + piece.offset, bytes, piece.size);
        end = piece.offset;
    }
    if (symbol_bytes)
        add_symbols((struct profile_header *)copy, &symbols, symbol_bytes);
    annex->bytes = copy;
    annex->mapped_bytes = size;
}

/* The command notes the end of the run's first process in the profile alone. */
static void complete_header(struct reader *annex, const struct reader *profile)
{
    const struct profile_header *run = profile->header;
    struct profile_header *header = pool_take(annex->pool, sizeof *header);
    *header = *annex->header;
    bool is_of_first = run->first_pid || header->first_pid == run->creator_pid;
    header->waited_status = is_of_first ? run->waited_status : 0;
    header->lacks_status = run->lacks_status || !is_of_first;
    header->end_monotonic_ns = run->end_monotonic_ns;
    header->rank = run->rank;
    annex->header = header;
    annex->now_ns = excess_of(run->start_realtime_ns + profile->now_ns, header->start_realtime_ns);
}

/* Pairs with the release in holder.c. */
static bool is_behind(const struct profile_annex *entry)
{
    return __atomic_load_n(&entry->is_behind, __ATOMIC_ACQUIRE);
}

struct reader *annex_read(struct reader *profile, profile_ref ref)
{
    const struct profile_annex *entry = READER_AT(profile, struct profile_annex, ref);
    if (!entry)
        return NULL;
    struct reader *annex = pool_take(profile->pool, sizeof *annex);
    *annex = (struct reader){.pool = profile->pool, .live = profile->live};
    if (!is_behind(entry) || !map_memory(annex, entry)) {
        /* Its holder may have finished just now. */
        profile->lacks_annex_counts |= is_behind(entry);
        assemble_copy(annex, profile, entry);
    }
    if (reader_open(annex) == READER_READY) {
        complete_header(annex, profile);
        return annex;
    }
    profile->faults += annex->bytes != NULL;
    annex_close(annex);
    return NULL;
}

/* Has a part reckon its moments from an earlier start. */
static void antedate(struct reader *part, uint64_t start_ns)
{
    struct profile_header *header = pool_take(part->pool, sizeof *header);
    *header = *part->header;
    uint64_t late_ns = excess_of(header->start_monotonic_ns, start_ns);
    unsigned __int128 ticks = ((unsigned __int128)late_ns << 32) / (header->ns_per_tick_q32 ?: 1);
    if (!late_ns || ticks > header->start_ticks)
        return;
    header->start_ticks -= (uint64_t)ticks;
    header->start_monotonic_ns -= late_ns;
    header->start_realtime_ns -= late_ns;
    part->header = header;
    part->now_ns += late_ns;
    part->late_ns = late_ns;
}

/* Until a process joins the profile itself, each part's first process starts a clock of its own. */
static void share_start(struct reader *profile)
{
    uint64_t start_ns = UINT64_MAX;
    if (profile->header->first_pid == profile->header->creator_pid || !profile->next_annex)
        return;
    for (const struct reader *part = profile; part; part = part->next_annex)
        start_ns = least_of(start_ns, part->header->start_monotonic_ns ?: UINT64_MAX);
    for (struct reader *part = profile; part; part = part->next_annex)
        antedate(part, start_ns);
}

void annex_read_all(struct reader *profile)
{
    profile_ref entries[MOST_ANNEXES];
    size_t count = annex_find_all(profile, entries);
    for (size_t i = 0; i < count; i++) {
        struct reader *annex = annex_read(profile, entries[i]);
        if (!annex)
            continue;
        annex->next_annex = profile->next_annex;
        profile->next_annex = annex;
    }
    share_start(profile);
}

void annex_close(struct reader *annex)
{
    for (; annex; annex = annex->next_annex)
        if (annex->bytes)
            munmap((void *)annex->bytes, annex->mapped_bytes);
}
