#include "cli/output/export/pprof.h"

#include <zlib.h>

#include "cli/output/export/branches.h"
#include "cli/output/export/wire.h"
#include "cli/term/message.h"
#include "common/query/columns.h"
#include "common/query/phrase.h"
#include "pprof.pb-c.h"

enum { MAPPING_ID = 1, GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8 };

static const char *const units[MEASURES] = {[MEASURE_TIME] = "nanoseconds",
                                            [MEASURE_CALLS] = "count",
                                            [MEASURE_BYTES] = "bytes",
                                            [MEASURE_SAMPLES] = "count",
                                            [MEASURE_ALLOCATED_BLOCKS] = "count",
                                            [MEASURE_ALLOCATED_BYTES] = "bytes",
                                            [MEASURE_LIVE_BLOCKS] = "count",
                                            [MEASURE_LIVE_BYTES] = "bytes",
                                            [MEASURE_PEAK_BYTES] = "bytes",
                                            [MEASURE_TEMPORARY] = "count"};

struct writer {
    FILE *out;
    const enum measure *measures;
    z_stream gzip;
    struct report *report;
    struct map strings, functions, places, known_labels;
    struct column_list label_columns;
    uint8_t pending[1 << 16]; /* zlib is slow to take a few bytes at a time */
    size_t pending_size;
    uint64_t *locations;
    size_t location_capacity;
};

static void compress_bytes(struct writer *writer, const uint8_t *bytes, size_t size, int flush)
{
    uint8_t packed[1 << 14];
    writer->gzip.next_in = (uint8_t *)bytes;
    writer->gzip.avail_in = (unsigned)size;
    do {
        writer->gzip.next_out = packed;
        writer->gzip.avail_out = sizeof packed;
        deflate(&writer->gzip, flush);
        fwrite_unlocked(packed, 1, sizeof packed - writer->gzip.avail_out, writer->out);
    } while (!writer->gzip.avail_out);
}

static void compress_pending(struct writer *writer, int flush)
{
    compress_bytes(writer, writer->pending, writer->pending_size, flush);
    writer->pending_size = 0;
}

static void append(void *context, const uint8_t *bytes, size_t size)
{
    struct writer *writer = context;
    if (size > sizeof writer->pending - writer->pending_size)
        compress_pending(writer, Z_NO_FLUSH);
    if (size > sizeof writer->pending) {
        compress_bytes(writer, bytes, size, Z_NO_FLUSH);
        return;
    }
    memcpy(writer->pending + writer->pending_size, bytes, size);
    writer->pending_size += size;
}

/* Writes a profile that holds one element of one list. */
#define WRITE_ELEMENT(writer, field, element)                                                      \
    do {                                                                                           \
        Pprof__Profile part = PPROF__PROFILE__INIT;                                                \
        __auto_type item = (element);                                                              \
        part.n_##field = 1;                                                                        \
        part.field = &item;                                                                        \
        wire_write(&part.base, append, writer);                                                    \
    } while (0)

static int64_t string_index(struct writer *writer, const char *string)
{
    struct names *names = &writer->report->names;
    bool is_new;
    uint64_t number = wire_number(&writer->strings, names, names_string(names, string), &is_new);
    if (is_new)
        WRITE_ELEMENT(writer, string_table, wire_string(names, string));
    return (int64_t)number - 1;
}

static uint64_t function_id(struct writer *writer, const struct source_frame *frame)
{
    struct names *names = &writer->report->names;
    const struct source_frame *whole =
        names_frame(names, &(struct source_frame){.name = frame->name, .file = frame->file});
    bool is_new;
    Pprof__Function function = PPROF__FUNCTION__INIT;
    function.id = wire_number(&writer->functions, names, whole, &is_new);
    if (!is_new)
        return function.id;
    function.name = string_index(writer, frame->name);
    function.filename = string_index(writer, frame->file ?: "");
    WRITE_ELEMENT(writer, function, &function);
    return function.id;
}

/* A location is a frame and those that it is inlined into. */
static uint64_t location_id(struct writer *writer, const struct source_frame *innermost)
{
    struct pool *pool = writer->report->pool;
    bool is_new;
    Pprof__Location location = PPROF__LOCATION__INIT;
    location.id = wire_number(&writer->places, &writer->report->names, innermost, &is_new);
    if (!is_new)
        return location.id;
    struct list lines = {0};
    for (const struct source_frame *frame = innermost; frame; frame = frame->outer) {
        Pprof__Line *line = list_add_new(&lines, pool, sizeof *line);
        pprof__line__init(line);
        line->function_id = function_id(writer, frame);
        line->line = (int64_t)frame->line;
    }
    location.mapping_id = MAPPING_ID;
    location.n_line = lines.count;
    location.line = (Pprof__Line **)lines.items;
    WRITE_ELEMENT(writer, location, &location);
    return location.id;
}

static void add_locations(struct writer *writer, Pprof__Sample *sample, const struct branch *branch)
{
    while (branch->parent) {
        const struct source_frame *frame =
            branch->frame ?: names_frame_at(&writer->report->names, branch->name, NULL);
        sample->location_id[sample->n_location_id++] = location_id(writer, frame);
        for (; frame; frame = frame->outer)
            branch = branch->parent;
    }
}

/* Samples far outnumber their labels. */
struct known_label {
    const char *key, *text;
    uint64_t number;
    Pprof__Label label;
};

static void add_label(struct writer *writer, Pprof__Sample *sample, const char *key,
                      struct cell cell)
{
    struct names *names = &writer->report->names;
    struct known_label wanted = {key, cell.text, .number = cell.number};
    struct known_label *known = map_get(&writer->known_labels, names->pool, &wanted,
                                        offsetof(struct known_label, label), sizeof wanted);
    if (!known->label.key) {
        pprof__label__init(&known->label);
        known->label.key = string_index(writer, key);
        known->label.str =
            string_index(writer, cell.text ?: names_format(names, "%lu", cell.number));
    }
    sample->label[sample->n_label++] = &known->label;
}

static struct column_list label_columns_of(const struct report *report)
{
    struct column_list list = {0};
    for (enum column_id id = COLUMN_NAME + 1; (int)id < KEY_COLUMNS; id++) {
        if (columns[id].unit != UNIT_STACK && column_is_present(report, id))
            list.ids[list.count++] = id;
    }
    return list;
}

static void write_sample(struct writer *writer, const struct row *row, const struct branch *branch)
{
    if (branch->depth > writer->location_capacity) {
        writer->location_capacity = 2 * branch->depth;
        writer->locations =
            pool_take(writer->report->pool, writer->location_capacity * sizeof(uint64_t));
    }
    int64_t values[MEASURES];
    Pprof__Label *label_list[COLUMN_IDS];
    Pprof__Sample sample = PPROF__SAMPLE__INIT;
    sample.location_id = writer->locations;
    sample.value = values;
    sample.label = label_list;
    add_locations(writer, &sample, branch);
    for (size_t i = 0; writer->measures[i] != MEASURES; i++)
        values[sample.n_value++] = (int64_t)export_amount(&row->counts, writer->measures[i]);
    for (size_t i = 0; i < writer->label_columns.count; i++) {
        enum column_id id = writer->label_columns.ids[i];
        struct cell cell = column_cell(writer->report, row, id);
        if (!cell.is_null && (!cell.text || *cell.text))
            add_label(writer, &sample, columns[id].name, cell);
    }
    if (row->counts.estimated)
        add_label(writer, &sample, writer->report->request.kind == ROWS_HEAP ? "heap" : "timing",
                  (struct cell){.text = "estimated"});
    WRITE_ELEMENT(writer, sample, &sample);
}

static void write_comments(struct writer *writer)
{
    if (writer->report->estimated)
        WRITE_ELEMENT(writer, comment,
                      string_index(writer, "Times are estimated from samples where the label "
                                           "timing=estimated says so; calls and bytes are exact"));
    LIST_EACH (const struct gap, gap, &writer->report->gaps.entries) {
        TEXT_LOCAL(line, 2048);
        text_add(&line, "Gap: ");
        phrase_gap(&line, gap);
        WRITE_ELEMENT(writer, comment, string_index(writer, line.bytes));
    }
}

static void write_header(struct writer *writer, enum measure first_shown)
{
    string_index(writer, "");
    for (size_t i = 0; writer->measures[i] != MEASURES; i++) {
        Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;
        type.type = string_index(writer, export_measure_name(writer->measures[i]));
        type.unit = string_index(writer, units[writer->measures[i]]);
        WRITE_ELEMENT(writer, sample_type, &type);
    }
    Pprof__Mapping mapping = PPROF__MAPPING__INIT;
    mapping.id = MAPPING_ID;
    mapping.filename = string_index(writer, writer->report->program ?: "");
    mapping.has_functions = mapping.has_filenames = true;
    mapping.has_line_numbers = mapping.has_inline_frames = true;
    WRITE_ELEMENT(writer, mapping, &mapping);

    Pprof__Profile profile = PPROF__PROFILE__INIT;
    profile.time_nanos = (int64_t)writer->report->start_ns;
    profile.duration_nanos = (int64_t)writer->report->elapsed_ns;
    profile.default_sample_type = string_index(writer, export_measure_name(first_shown));
    wire_write(&profile.base, append, writer);
}

bool export_pprof(const struct export_job *job)
{
    struct writer writer = {job->out, .measures = export_measures(job)};
    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        message("out of memory");
        return false;
    }
    struct report *report = writer.report = export_load(job, WANT_ROWS, job->by);
    if (report) {
        struct branches branches;
        branches_start(&branches, report);
        branches.has_lines = true;
        writer.label_columns = label_columns_of(report);
        write_header(&writer, job->measure);
        TABLE_EACH (row, &report->table)
            write_sample(&writer, row, branches_call(&branches, &branches.root, row));
        write_comments(&writer);
        compress_pending(&writer, Z_FINISH);
    }
    deflateEnd(&writer.gzip);
    model_free(report);
    return report;
}
