#include "common/query/read/light/sums.h"

#include "common/format/histogram.h"
#include "common/query/read/light/blocks.h"

enum {
    MOST_SUMS = 32, /* at a time */
    SLOT_BITS = 7,
    AHEAD = 16,
    NAMED_FAILURES = 256, /* enough for a finding to give an example */
};

struct key {
    profile_ref record, file; /* the file is 0 in a sum that takes any */
    uint32_t error;
};

struct light_sums {
    uint32_t count;
    uint8_t slots[1 << SLOT_BITS]; /* 1 + an index, or 0 */
    struct key keys[MOST_SUMS];
    struct light_sum sums[MOST_SUMS];
};

struct reading {
    struct reader *reader;
    struct light_sums *open;
    light_receiver *receive;
    void *context;
    bool by_file;
    uint32_t second, failures;
};

static void send_all(struct reading *reading)
{
    struct light_sums *open = reading->open;
    for (struct light_sum *sum = open->sums; sum < open->sums + open->count; sum++) {
        reading->receive(reading->context, sum);
        while (sum->bucket_count)
            sum->counts[sum->buckets[--sum->bucket_count]] = 0;
    }
    open->count = 0;
    memset(open->slots, 0, sizeof open->slots);
}

static uint8_t *slot_for(struct light_sums *open, struct key key)
{
    uint32_t slot = (key.record + key.file * 3 + key.error) * 0x9e3779b1U >> (32 - SLOT_BITS);
    for (; open->slots[slot]; slot = (slot + 1) % (1 << SLOT_BITS)) {
        const struct key *other = &open->keys[open->slots[slot] - 1];
        if (other->record == key.record && other->file == key.file && other->error == key.error)
            break;
    }
    return &open->slots[slot];
}

static struct light_sum *open_sum(struct reading *reading, struct key key, profile_ref file)
{
    struct light_sums *open = reading->open;
    const struct profile_record *record =
        READER_AT(reading->reader, struct profile_record, key.record);
    if (!record)
        return NULL;
    if (open->count == MOST_SUMS)
        send_all(reading);
    struct light_sum *sum = &open->sums[open->count];
    open->keys[open->count] = key;
    *slot_for(open, key) = (uint8_t)++open->count;
    sum->record = (struct profile_record){.key_site = record->key_site,
                                          .min_ticks = UINT64_MAX,
                                          .node = record->node,
                                          .site = record->site,
                                          .subject = file};
    sum->error = key.error;
    sum->second = reading->second;
    return sum;
}

static bool is_named(struct reading *reading, const struct profile_light_call *call)
{
    if (reading->by_file || (call->error && ++reading->failures <= NAMED_FAILURES))
        return true;
    const struct profile_light_name *name =
        READER_AT(reading->reader, struct profile_light_name, light_name_of_text(call->file));
    return name && name->weight >= LIGHT_NAME_HEAVY;
}

static void add_call(struct reading *reading, const struct profile_light_call *call)
{
    struct key key = {call->record, is_named(reading, call) ? call->file : 0, call->error};
    uint8_t found = *slot_for(reading->open, key);
    struct light_sum *sum =
        found ? &reading->open->sums[found - 1] : open_sum(reading, key, call->file);
    if (!sum)
        return;
    struct profile_record *record = &sum->record;
    uint64_t ticks = call->ticks;
    record->subject = record->subject == call->file ? call->file : 0;
    record->calls++;
    record->total_ticks += ticks;
    record->child_ticks += call->child_ticks;
    record->amount += call->amount;
    record->min_ticks = ticks < record->min_ticks ? ticks : record->min_ticks;
    record->max_ticks = ticks > record->max_ticks ? ticks : record->max_ticks;
    unsigned bucket = histogram_bucket(ticks);
    if (!sum->counts[bucket]++)
        sum->buckets[sum->bucket_count++] = (uint8_t)bucket;
}

static void add_block(struct reading *reading, const struct light_block *block)
{
    if (block->second != reading->second)
        send_all(reading);
    reading->second = block->second;
    for (uint32_t i = 0; i < block->count; i++) {
        /* For is_named(). A prefetch of any address is harmless. */
        if (i + AHEAD < block->count)
            __builtin_prefetch((const char *)reading->reader->bytes +
                               (uintptr_t)light_name_of_text(block->calls[i + AHEAD].file) *
                                   PROFILE_REF_UNIT);
        if (!reader_follow(&block->calls[i].record))
            continue;
        struct profile_light_call copy = block->calls[i];
        reader_step(reading->reader);
        add_call(reading, &copy);
    }
}

void light_sums_read(struct scan *scan, const struct lane *lane, bool by_file,
                     light_receiver *receive, void *context)
{
    if (!lane->light_blocks.count)
        return;
    if (!scan->light_sums)
        scan->light_sums = pool_take(scan->scratch, sizeof *scan->light_sums);
    if (!scan->light_sums)
        return;
    struct reading reading = {scan->reader, scan->light_sums, receive, context, .by_file = by_file};
    LIST_EACH (const struct light_block, block, &lane->light_blocks)
        add_block(&reading, block);
    send_all(&reading);
}
