#include "cli/model/seal.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/model/annex/view.h"
#include "cli/model/compact.h"
#include "cli/model/heap_pool.h"
#include "cli/model/symbols.h"
#include "cli/term/message.h"
#include "common/base/nanoseconds.h"
#include "common/query/figures.h"
#include "common/query/read/engine.h"
#include "common/store/live.h"
#include "common/store/reader.h"
#include "common/store/room.h"
#include "common/store/staging.h"

/* Resolving may take this long, and this fraction of the run, up to a limit. The system's own files
 * get less: they are not rebuilt, so their names can nearly always be found later. */
static const struct budget {
    uint64_t least_ns, divisor;
} budgets[] = {[false] = {10000000, 20}, [true] = {2000000, 100}};

enum { GREATEST_BUDGET_NS = 2000000000 };

/* After a run this long, reading separate debug files goes unnoticed. */
#define LONG_RUN_NS 5000000000

/* What is to be appended to the profile. */
struct appendix {
    struct pool *pool;
    uint64_t start, size;
    struct map texts;  /* struct stored_text */
    struct map frames; /* struct stored_frame */
};

struct stored_frame {
    const struct source_frame *frame;
    uint64_t offset;
    struct profile_source_frame entry;
};

struct stored_text {
    const char *string;
    uint64_t offset;
};

static uint64_t aligned(uint64_t size)
{
    return (size + PROFILE_REF_UNIT - 1) & -(uint64_t)PROFILE_REF_UNIT;
}

/* A perf map is soon gone, and libraries are the likeliest to be on the other machine too. */
enum urgency { GENERATED, PROGRAM, LIBRARY, SYSTEM_PROGRAM, SYSTEM_LIBRARY, URGENCIES };

static enum urgency urgency_of(const struct module *module)
{
    if (!module)
        return GENERATED;
    bool is_library = strstr(module->name, ".so");
    if (module_path_is_system(module->path))
        return is_library ? SYSTEM_LIBRARY : SYSTEM_PROGRAM;
    return is_library ? LIBRARY : PROGRAM;
}

static bool has_lower_ref(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct place *)a)->ref < ((const struct place *)b)->ref;
}

static void resolve_in_time(struct report *report, const struct list *places, enum urgency urgency,
                            uint64_t start_ns)
{
    const struct budget *budget = &budgets[urgency >= SYSTEM_PROGRAM];
    uint64_t budget_ns =
        least_of(budget->least_ns + report->elapsed_ns / budget->divisor, GREATEST_BUDGET_NS);
    LIST_EACH (struct place, place, places) {
        if (urgency != GENERATED && nanoseconds_now(CLOCK_MONOTONIC) > start_ns + budget_ns)
            return;
        names_resolve(&report->names, place);
    }
}

/* Returns those that have a name, which the first screen may have found already. */
static struct list resolve_places(struct report *report)
{
    struct list *places = &report->names.places.entries, turns[URGENCIES] = {0}, named = {0};
    LIST_EACH (struct place, place, places) {
        if (!place->interpreted)
            list_add(&turns[urgency_of(place->module)], report->pool, place);
    }
    uint64_t start_ns = nanoseconds_now(CLOCK_MONOTONIC);
    for (enum urgency urgency = 0; urgency < URGENCIES; urgency++) {
        if (urgency == SYSTEM_PROGRAM)
            start_ns = nanoseconds_now(CLOCK_MONOTONIC);
        resolve_in_time(report, &turns[urgency], urgency, start_ns);
    }
    LIST_EACH (struct place, place, places) {
        if (!place->interpreted && place->has_symbol)
            list_add(&named, report->pool, place);
    }
    list_sort(&named, report->pool, has_lower_ref, NULL);
    return named;
}

static profile_ref place_text(struct appendix *appendix, const char *string)
{
    if (!string)
        return 0;
    struct stored_text *text =
        map_get(&appendix->texts, appendix->pool, &string, sizeof string, sizeof *text);
    if (!text->offset) {
        text->offset = appendix->size;
        appendix->size += aligned(sizeof(struct profile_text) + strlen(string) + 1);
    }
    return (profile_ref)((appendix->start + text->offset) / PROFILE_REF_UNIT);
}

static profile_ref place_frames(struct appendix *appendix, const struct source_frame *frame)
{
    if (!frame)
        return 0;
    struct stored_frame *stored =
        map_get(&appendix->frames, appendix->pool, &frame, sizeof(void *), sizeof *stored);
    if (!stored->offset) {
        stored->entry.outer = place_frames(appendix, frame->outer);
        stored->entry.name = place_text(appendix, frame->name);
        stored->entry.file = place_text(appendix, frame->file);
        stored->entry.line = (uint32_t)frame->line;
        stored->offset = appendix->size;
        appendix->size += aligned(sizeof stored->entry);
    }
    return (profile_ref)((appendix->start + stored->offset) / PROFILE_REF_UNIT);
}

/* The table of symbols, then its texts and frames. */
static char *lay_out(struct appendix *appendix, const struct list *places)
{
    struct profile_symbols *table;
    size_t table_size = sizeof *table + places->count * sizeof *table->entries;
    table = pool_take(appendix->pool, table_size);
    appendix->size = aligned(table_size);
    LIST_EACH (const struct place, place, places) {
        struct profile_symbol *entry = &table->entries[table->count++];
        entry->site = place->ref;
        entry->name = place_text(appendix, place->name);
        entry->source = place_text(appendix, place->source);
        entry->frames = place->frames->outer ? place_frames(appendix, place->frames) : 0;
        entry->callee = place_text(appendix, place->callee);
    }
    char *bytes = memcpy(pool_take(appendix->pool, appendix->size), table, table_size);
    LIST_EACH (const struct stored_text, stored, &appendix->texts.entries) {
        struct profile_text *text = (struct profile_text *)(bytes + stored->offset);
        text->size = (uint32_t)strlen(stored->string);
        memcpy(text->bytes, stored->string, text->size);
    }
    LIST_EACH (const struct stored_frame, stored, &appendix->frames.entries)
        memcpy(bytes + stored->offset, &stored->entry, sizeof stored->entry);
    return bytes;
}

static bool may_grow_to(uint64_t size)
{
    struct rlimit limit;
    return size / PROFILE_REF_UNIT <= UINT32_MAX && !getrlimit(RLIMIT_FSIZE, &limit) &&
           size <= limit.rlim_cur;
}

/* The profile that is being sealed. Stores to its mapping could raise SIGBUS, where a write fails.
 */
struct sealing {
    int fd;
    const struct profile_header *header;
    uint64_t end; /* of the part in use; aligned */
};

static bool write_at(const struct sealing *sealing, uint64_t offset, const void *bytes, size_t size)
{
    return pwrite(sealing->fd, bytes, size, (off_t)offset) == (ssize_t)size;
}

/* Returns where the bytes are, or 0. The header changes last, so a full disk or a kill leaves the
 * profile as it was. */
static profile_ref append(struct sealing *sealing, const void *bytes, size_t size)
{
    uint64_t start = sealing->end, end = start + size;
    if (end > sealing->header->capacity_bytes || !may_grow_to(end) ||
        end > store_room_share(store_room_of(sealing->fd), start) ||
        !write_at(sealing, start, bytes, size) ||
        !write_at(sealing, offsetof(struct profile_header, used_bytes), &end, sizeof end))
        return 0;
    sealing->end = end;
    return (profile_ref)(start / PROFILE_REF_UNIT);
}

/* `annex` is the entry of the annex that the report is of, or 0. */
static void append_symbols(struct sealing *sealing, struct report *report, uint64_t used,
                           profile_ref annex)
{
    struct list places = resolve_places(report);
    struct appendix appendix = {report->pool, .start = annex ? aligned(used) : sealing->end};
    const char *bytes = lay_out(&appendix, &places);
    struct profile_annex_piece piece = {.offset = appendix.start, .size = appendix.size};
    profile_ref head = places.count && annex ? append(sealing, &piece, sizeof piece) : 0;
    profile_ref table = places.count && !annex == !head ? append(sealing, bytes, appendix.size) : 0;
    uint64_t link =
        annex ? (uint64_t)annex * PROFILE_REF_UNIT + offsetof(struct profile_annex, symbols)
              : offsetof(struct profile_header, symbols);
    if (table)
        write_at(sealing, link, annex ? &head : &table, sizeof table);
}

static bool was_long(const struct sealing *sealing, const struct profile_header *part)
{
    return sealing->header->end_monotonic_ns >= part->start_monotonic_ns + LONG_RUN_NS;
}

/* Returns whether it is whole. */
static bool seal_part(struct sealing *sealing, struct reader *reader, profile_ref annex)
{
    struct report report;
    report_start(&report, reader->pool, &(struct report_request){0});
    struct symbols *symbols =
        symbols_create(was_long(sealing, reader->header) ? SYMBOLS_LOCAL : SYMBOLS_QUICK);
    symbols_attach(symbols, &report);
    engine_add(&report, reader, "");
    if (!report.damaged)
        append_symbols(sealing, &report, reader->size, annex);
    symbols_destroy(symbols);
    return !report.damaged;
}

static void seal_annexes(struct sealing *sealing, struct reader *profile)
{
    profile_ref entries[MOST_ANNEXES];
    for (size_t i = annex_find_all(profile, entries); i--;) {
        struct reader *annex = annex_read(profile, entries[i]);
        if (annex)
            seal_part(sealing, annex, entries[i]);
        annex_close(annex);
    }
}

/* Reading the profile and its modules again would double the cost of a short run's end. The places
 * of a report with annexes do not say which part they are of. */
static bool can_use(const struct report *shown, struct sealing *sealing, struct reader *reader)
{
    profile_ref annexes[MOST_ANNEXES];
    return shown && !shown->damaged && !was_long(sealing, reader->header) &&
           !annex_find_all(reader, annexes);
}

/* Returns whether the profile is whole. */
static bool seal_mapped(int fd, const struct profile_header *header, size_t size,
                        struct report *shown)
{
    struct pool pool = heap_pool();
    struct reader reader = {header, size, .pool = &pool};
    bool is_open = reader_open(&reader) == READER_READY;
    struct sealing sealing = {fd, header, aligned(reader.size)};
    bool whole = is_open;
    if (is_open && can_use(shown, &sealing, &reader))
        append_symbols(&sealing, shown, reader.size, 0);
    else if ((whole = is_open && seal_part(&sealing, &reader, 0)))
        seal_annexes(&sealing, &reader);
    heap_pool_free(&pool);
    return whole;
}

static void explain_behind(int fd, const char *path)
{
    int staging = (int)staging_open(fd, O_RDONLY);
    if (staging < 0)
        return;
    close(staging);
    message("cannot write %s: its counts stay in " STAGING_FOLDER
            " until 'cprof report' finds room for them",
            path);
}

static void seal_finished(int fd, const char *path, struct report *shown)
{
    struct stat status;
    struct profile_header header;
    if (fstat(fd, &status) || !store_read_header(fd, &header) ||
        compact_has_unlisted_writer(&header, path))
        return;
    if (header.is_behind) {
        explain_behind(fd, path);
        return;
    }
    size_t size = (size_t)status.st_size;
    void *mapping = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (mapping == MAP_FAILED)
        return;
    if (seal_mapped(fd, mapping, size, shown))
        compact_profile(fd, path);
    munmap(mapping, size);
}

void seal_profile(const char *path, uint64_t run_id, struct report *shown)
{
    int fd = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return;
    struct profile_header header;
    if (store_read_header(fd, &header) && header.run_id == run_id && store_lock_if_finished(fd))
        seal_finished(fd, path, shown);
    close(fd);
}
