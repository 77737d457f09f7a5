/* Any bytes as a profile, through every dimension, the timeline and the first screen. */
#include <stdlib.h>
#include <string.h>

#include "common/query/read/engine.h"
#include "common/query/report.h"
#include "common/screen/first_screen.h"
#include "common/screen/summary.h"
#include "common/store/reader.h"

/* Memory may grow with the input, but no faster. */
enum { BASE_BYTES = 1 << 20, BYTES_PER_BYTE = 400, MOST_BLOCKS = 1 << 16 };

static void *blocks[MOST_BLOCKS];
static size_t block_count, allowance;
static bool may_run_out;

static void *grow(struct pool *pool, size_t size)
{
    (void)pool;
    if (size > allowance || block_count == MOST_BLOCKS) {
        if (!may_run_out)
            abort();
        return NULL;
    }
    allowance -= size;
    return blocks[block_count++] = calloc(1, size);
}

/* Nothing in a profile may reach the terminal as a control. */
static void check_output(struct text *text)
{
    for (size_t i = 0; i < text->size; i++) {
        if ((unsigned char)text->bytes[i] < ' ' && text->bytes[i] != '\n')
            abort();
    }
}

static void take_event(void *context, struct names *names, struct call *call, uint64_t start_ns,
                       uint64_t duration_ns)
{
    (void)context, (void)start_ns, (void)duration_ns;
    if (call->lock)
        names_lock(names, call->lock);
}

static void read_profile(const void *profile, size_t size)
{
    struct pool pool = {.grow = grow};
    struct reader reader = {profile, size, .pool = &pool};
    if (reader_open(&reader) != READER_READY)
        return;
    struct report report;
    report_start(&report, &pool,
                 &(struct report_request){~0U, ~0U, .many = size % 2, .on_event = take_event});
    engine_add(&report, &reader, "input");
    engine_finish(&report);
    TEXT_LOCAL(out, 4096);
    out.drain = check_output;
    first_screen_print(&report, &(struct summary_style){.top = size % 3 * 50}, &out);
    check_output(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    void *aligned = memcpy(malloc(size + !size), data, size);
    /* The second reading is that of a traced process which runs out of memory somewhere. */
    for (int round = 0; round < 2; round++) {
        may_run_out = round;
        allowance =
            round ? (size ? data[size - 1] : 0) * 512UL : BASE_BYTES + size * BYTES_PER_BYTE;
        read_profile(aligned, size);
        while (block_count)
            free(blocks[--block_count]);
    }
    free(aligned);
    return 0;
}
