#include "cli/cmd/run/final_table.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "cli/model/model.h"
#include "cli/term/colour.h"
#include "common/screen/first_screen.h"
#include "common/screen/grid.h"
#include "common/screen/wrapper_hint.h"
#include "common/store/file.h"

static void drain_table(struct text *text)
{
    for (size_t done = 0; done < text->size;) {
        ssize_t written = write(STDOUT_FILENO, text->bytes + done, text->size - done);
        if (written > 0)
            done += (size_t)written;
        else if (errno == EAGAIN) /* the command left the stream non-blocking */
            poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, -1);
        else
            return;
    }
}

struct report *final_table_print(const struct store *store, bool has_file, const char *table_path,
                                 const char *ranks_word)
{
    struct report *report = model_load_mapped(
        store->header, store->mapped_bytes, has_file ? store->path : "",
        &(struct report_request){.want = WANT_OVERVIEW | WANT_SLOWEST | WANT_SITES});
    if (!report)
        return NULL;
    if (table_path)
        store_file_empty(STDOUT_FILENO, table_path);
    TEXT_LOCAL(table, 16384);
    table.drain = drain_table;
    struct summary_style style = {.colour = colour_wanted(STDOUT_FILENO),
                                  .ranks_word = ranks_word,
                                  .advise = wrapper_hint_advise};
    grid_set_screen_width(colour_terminal_width(STDOUT_FILENO));
    first_screen_print(report, &style, &table);
    drain_table(&table);
    return report;
}
