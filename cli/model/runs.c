#include "cli/model/runs.h"

#include <string.h>
#include <sys/stat.h>

#include "cli/model/folder.h"
#include "cli/model/heap_pool.h"
#include "cli/term/message.h"

void runs_free(struct runs *runs)
{
    while (runs->count)
        model_free(runs->reports[--runs->count]);
}

static bool add_run(struct runs *runs, struct model_request request, char *const *path)
{
    if (runs->count == MOST_RUNS) {
        message("diff takes at most %d runs a side; --merge adds up a folder's profiles",
                MOST_RUNS);
        return false;
    }
    request.paths = path;
    request.path_count = 1;
    struct report *report = model_load(&request);
    if (report)
        runs->reports[runs->count++] = report;
    return report;
}

static bool last_is_a_repeat(const struct runs *runs)
{
    const struct report *first = runs->reports[0], *last = runs->reports[runs->count - 1];
    return last->rank_count <= 1 && !strcmp(last->program ?: "", first->program ?: "");
}

/* Leaves no runs if the folder's profiles are parts of one. */
static bool add_repeats(struct runs *runs, const struct model_request *request)
{
    struct pool pool = heap_pool();
    struct report listing;
    report_start(&listing, &pool, &request->report);
    struct list paths = {0};
    bool is_sound = folder_select(&listing, request->paths[0], &paths);
    for (size_t i = 0; is_sound && i < paths.count; i++) {
        is_sound = add_run(runs, *request, (char **)&paths.items[i]);
        if (is_sound && !last_is_a_repeat(runs)) {
            runs_free(runs);
            break;
        }
    }
    heap_pool_free(&pool);
    return is_sound;
}

bool runs_load(struct runs *runs, const struct model_request *request, bool merges)
{
    struct stat status;
    bool is_folder =
        request->path_count == 1 && !stat(request->paths[0], &status) && S_ISDIR(status.st_mode);
    if (is_folder && !merges && !add_repeats(runs, request))
        return false;
    for (size_t i = 0, count = runs->count ? 0 : request->path_count; i < count; i++) {
        if (!add_run(runs, *request, &request->paths[i]))
            return false;
    }
    return true;
}
