#include "cli/output/export/pprof.h"

#include <zlib.h>

#include "cli/output/export/branches.h"
#include "cli/output/export/wire.h"
#include "cli/term/message.h"
#include "common/query/columns.h"
#include "common/query/phrase.h"
#include "pprof.pb-c.h"

enum { MAPPING_ID = 1, GZIP_WINDOW = 16 + MAX_WBITS, GZIP_MEMORY = 8 };

/* As in pprof.proto. The library takes longer to pack a sample than all else takes over its row. */
enum { PROFILE_SAMPLE = 2, SAMPLE_LOCATIONS = 1, SAMPLE_VALUES = 2, SAMPLE_LABEL = 3 };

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
    const struct known_label *last_labels[KEY_COLUMNS + 1];
    uint8_t *sample;
    size_t sample_capacity;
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

static uint8_t *put_locations(struct writer *writer, uint8_t *at, const struct branch *branch)
{
    uint8_t *field = at;
    at = wire_begin_field(field, SAMPLE_LOCATIONS);
    while (branch->parent) {
        const struct source_frame *frame =
            branch->frame ?: names_frame_at(&writer->report->names, branch->name, NULL);
        at = wire_put_varint(at, location_id(writer, frame));
        for (; frame; frame = frame->outer)
            branch = branch->parent;
    }
    return wire_end_field(field, at);
}

static uint8_t *put_values(struct writer *writer, uint8_t *at, const struct row *row)
{
    uint8_t *field = at;
    at = wire_begin_field(field, SAMPLE_VALUES);
    for (size_t i = 0; writer->measures[i] != MEASURES; i++)
        at = wire_put_varint(at, export_amount(&row->counts, writer->measures[i]));
    return wire_end_field(field, at);
}

/* Samples far outnumber their labels. */
struct known_label {
    const char *key, *text;
    uint64_t number;
    size_t size;
    uint8_t field[4 * WIRE_MOST_VARINT_BYTES];
};

static const struct known_label *find_label(struct writer *writer, const char *key,
                                            struct cell cell)
{
    struct names *names = &writer->report->names;
    struct known_label wanted = {key, cell.text, .number = cell.number};
    struct known_label *known = map_get(&writer->known_labels, names->pool, &wanted,
                                        offsetof(struct known_label, size), sizeof wanted);
    if (known->size)
        return known;
    Pprof__Label label = PPROF__LABEL__INIT;
    label.key = string_index(writer, key);
    label.str = string_index(writer, cell.text ?: names_format(names, "%lu", cell.number));
    uint8_t *at = wire_begin_field(known->field, SAMPLE_LABEL);
    at = wire_end_field(known->field, at + pprof__label__pack(&label, at));
    known->size = (size_t)(at - known->field);
    return known;
}

/* `slot` is the same for all labels with this key. */
static uint8_t *put_label(struct writer *writer, uint8_t *at, size_t slot, const char *key,
                          struct cell cell)
{
    const struct known_label **last = &writer->last_labels[slot];
    if (!*last || (*last)->text != cell.text || (*last)->number != cell.number)
        *last = find_label(writer, key, cell);
    return (uint8_t *)memcpy(at, (*last)->field, sizeof(*last)->field) + (*last)->size;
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
    size_t room = (branch->depth + MEASURES) * WIRE_MOST_VARINT_BYTES +
                  (KEY_COLUMNS + 1) * sizeof(struct known_label);
    if (room > writer->sample_capacity)
        writer->sample = pool_take(writer->report->pool, writer->sample_capacity = 2 * room);
    uint8_t *at = wire_begin_field(writer->sample, PROFILE_SAMPLE);
    at = put_values(writer, put_locations(writer, at, branch), row);
    for (size_t i = 0; i < writer->label_columns.count; i++) {
        enum column_id id = writer->label_columns.ids[i];
        struct cell cell = column_cell(writer->report, row, id);
        if (!cell.is_null && (!cell.text || *cell.text))
            at = put_label(writer, at, id, columns[id].name, cell);
    }
    if (row->counts.estimated)
        at = put_label(writer, at, KEY_COLUMNS,
                       writer->report->request.kind == ROWS_HEAP ? "heap" : "timing",
                       (struct cell){.text = "estimated"});
    append(writer, writer->sample, (size_t)(wire_end_field(writer->sample, at) - writer->sample));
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
    struct report *report = job->outline;
    struct writer writer = {job->out, export_measures(job), .report = report,
                            .label_columns = label_columns_of(report)};
    if (deflateInit2(&writer.gzip, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, GZIP_MEMORY,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        message("out of memory");
        return false;
    }
    struct branches branches;
    branches_start(&branches, report);
    branches.has_lines = true;
    write_header(&writer, job->measure);
    TABLE_EACH (row, &report->table)
        write_sample(&writer, row, branches_call(&branches, &branches.root, row));
    write_comments(&writer);
    compress_pending(&writer, Z_FINISH);
    deflateEnd(&writer.gzip);
    return true;
}
