#include "cli/model/model.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli/model/annex/view.h"
#include "cli/model/folder.h"
#include "cli/model/heap_pool.h"
#include "cli/model/profile_file.h"
#include "cli/model/symbols.h"
#include "cli/term/message.h"
#include "cli/term/progress.h"
#include "common/query/answer/row_store.h"
#include "common/query/phrase.h"
#include "common/query/read/engine.h"
#include "common/store/live.h"
#include "common/store/path.h"

struct model {
    struct report report; /* first, so that a report leads back here */
    struct pool pool;
    struct symbols *own_symbols;
    struct map runs; /* the ids of those added */
};

static void write_local_date(struct text *text, uint64_t date_ns, bool with_day)
{
    time_t seconds = (time_t)(date_ns / 1000000000);
    struct tm local;
    char words[32];
    if (localtime_r(&seconds, &local) &&
        strftime(words, sizeof words, with_day ? "%F %T" : "%T", &local))
        text_add(text, words);
}

static struct model *start(const struct report_request *request, struct symbols *symbols)
{
    struct pool pool = heap_pool();
    struct model *model = pool_take(&pool, sizeof *model);
    model->pool = pool;
    report_start(&model->report, &model->pool, request);
    model->report.write_date = write_local_date;
    symbols_attach(symbols, &model->report);
    return model;
}

void model_free(struct report *report)
{
    if (!report)
        return;
    struct model *model = (struct model *)report;
    struct pool pool = model->pool;
    symbols_destroy(model->own_symbols);
    heap_pool_free(&pool);
}

char *model_newest(void)
{
    TEXT_LOCAL(folder, PATH_MAX);
    store_default_folder(&folder, environ);
    return folder_newest(folder.bytes);
}

bool model_is_live(const char *path)
{
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool live = store_may_have_writer(fd);
    close(fd);
    return live;
}

static bool find_paths(struct report *report, const struct model_request *request,
                       struct list *paths)
{
    if (!request->path_count) {
        char *newest = model_newest();
        bool found = newest && list_add(paths, report->pool, names_string(&report->names, newest));
        free(newest);
        return found;
    }
    for (size_t i = 0; i < request->path_count; i++) {
        const char *path = request->paths[i];
        struct stat status;
        if (stat(path, &status)) {
            message("%s: %m", path);
            return false;
        }
        if (!S_ISDIR(status.st_mode))
            list_add(paths, report->pool, path);
        else if (!folder_select(report, path, paths))
            return false;
    }
    if (request->path_count > 1)
        folder_check_launch(report, paths);
    return true;
}

/* A profile named twice, or a copy of one, would double its counts. */
static bool is_new_run(struct model *model, const struct profile_header *header)
{
    uint64_t key[] = {header->run_id, header->start_realtime_ns, (uint64_t)header->rank};
    size_t known = model->runs.entries.count;
    map_get(&model->runs, &model->pool, key, sizeof key, sizeof key);
    return model->runs.entries.count > known;
}

static void add_file(struct model *model, const char *path)
{
    struct report *report = &model->report;
    struct profile_file file;
    if (!profile_file_open(&file, path)) {
        report->damaged = true;
        report_gap(report, GAP_NAME_DAMAGED, path, file.problem, 1);
    } else if (is_new_run(model, file.reader.header)) {
        engine_add(report, &file.reader, path);
        if (file.reader.header->is_behind)
            report_gap(report, "unwritten-counts", path,
                       "its latest counts are in the shared memory of the machine or container "
                       "that ran it, or were lost with that",
                       1);
        profile_file_compact(&file, path);
    } else {
        report_gap(report, "duplicate-profile", path, "left out, as its run is already counted", 1);
    }
    profile_file_close(&file);
}

static void add_range(struct text *list, int64_t first, int64_t last)
{
    if (first <= last)
        text_format(list, "%s%ld", list->size ? ", " : "", first);
    if (first < last)
        text_format(list, "%s%ld", first + 1 == last ? ", " : "-", last);
}

static void name_missing_ranks(struct report *report)
{
    TEXT_LOCAL(list, 512);
    int64_t next = 0, missing = 0;
    LIST_EACH (const struct rank_time, rank, &report->ranks.entries) {
        add_range(&list, next, rank->rank - 1);
        missing += rank->rank - next;
        next = rank->rank + 1;
    }
    add_range(&list, next, report->rank_count - 1L);
    missing += report->rank_count > next ? report->rank_count - next : 0;
    if (missing && report->ranks.entries.count)
        report_gap(report, "missing-ranks", list.bytes, "no profile was found for these ranks",
                   (uint64_t)missing);
}

static void print_damage(const struct report *report)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        if (!strcmp(gap->kind, GAP_NAME_DAMAGED))
            message("%s: %s%s", gap->subject, gap->detail,
                    report->profiles ? "; reporting what is intact" : "");
    }
}

static void name_source(struct report *report, const struct model_request *request)
{
    TEXT_LOCAL(words, 1 << 12);
    for (size_t i = 0; i < request->path_count; i++) {
        text_add(&words, i ? " " : "");
        phrase_shell_path(&words, request->paths[i]);
    }
    if (words.size)
        report->source = names_string(&report->names, words.cut ? "PROFILE..." : words.bytes);
}

static bool load(struct model *model, const struct model_request *request)
{
    struct report *report = &model->report;
    struct list paths = {0};
    if (!find_paths(report, request, &paths))
        return false;
    report->request.many = paths.count > 1;
    row_store_attach(report, request->choice ?: &(struct row_choice){.sort = COLUMN_TOTAL},
                     ROW_STORE_WHOLE_ROWS);
    for (size_t i = 0; i < paths.count; i++) {
        add_file(model, paths.items[i]);
        if (paths.count > 1)
            progress_update("reading profiles", i + 1, paths.count);
    }
    if (paths.count > 1)
        progress_end();
    name_source(report, request);
    engine_finish(report);
    row_store_choose(report);
    if (paths.count > 1 || (request->path_count && paths.items[0] != request->paths[0]))
        name_missing_ranks(report);
    if (!request->quiet || !report->profiles)
        print_damage(report);
    return report->profiles;
}

struct report *model_load(const struct model_request *request)
{
    struct symbols *own_symbols = request->symbols ? NULL : symbols_create(SYMBOLS_FULL);
    struct model *model = start(&request->report, own_symbols ?: request->symbols);
    model->own_symbols = own_symbols;
    if (load(model, request))
        return &model->report;
    model_free(&model->report);
    return NULL;
}

struct report *model_load_mapped(const struct profile_header *header, size_t mapped_bytes,
                                 const char *path, const struct report_request *request)
{
    struct pool scratch = heap_pool();
    struct reader reader = {header, mapped_bytes, &scratch, .live = true};
    if (reader_open(&reader) != READER_READY)
        return NULL;
    profile_file_set_now(&reader);
    annex_read_all(&reader);
    struct symbols *symbols = symbols_create(SYMBOLS_QUICK);
    struct model *model = start(request, symbols);
    model->own_symbols = symbols;
    engine_add(&model->report, &reader, path);
    engine_finish(&model->report);
    annex_close(reader.next_annex);
    heap_pool_free(&scratch);
    return &model->report;
}
