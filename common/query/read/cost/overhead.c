#include "common/query/read/cost/overhead.h"

#include "common/format/cost.h"
#include "common/format/files/light_calls.h"
#include "common/format/histogram.h"
#include "common/format/interpreted.h"
#include "common/query/figures.h"

/* The prices are about as near the truth as this many samples would be. */
enum { WORTH_IN_SAMPLES = 100 };

static uint64_t ns_of(const struct scan *scan, uint64_t cost)
{
    return reader_ns(scan->reader, cost_ticks(scan->reader->header, cost));
}

static bool is_in_python(struct scan *scan, const struct profile_record *record)
{
    if (!site_is_key(record->key_site))
        return false;
    const struct profile_site *site = READER_AT(scan->reader, struct profile_site, record->site);
    return site && !site->module && site->address & SITE_INTERPRETED;
}

/* The mean of what its calls waited for memory. Only a busy record has a block to tell by; a plain
 * mean would say more about page faults. */
static uint64_t mean_stall_ticks(struct reader *reader, const struct profile_record *record)
{
    const struct profile_histogram *block =
        reader_at(reader, record->first_histogram,
                  sizeof *block + HISTOGRAM_FIRST_BUCKETS * sizeof *block->counts);
    uint64_t most_ticks = cost_ticks(reader->header, COST_STALL_MOST), calls = 0, ticks = 0;
    for (unsigned i = 0; block && i < HISTOGRAM_FIRST_BUCKETS; i++) {
        struct histogram_entry entry = histogram_entry(block, i);
        if (!entry.count || entry.bucket >= HISTOGRAM_BUCKETS)
            continue;
        uint64_t stall = excess_of(histogram_middle(entry.bucket), reader->header->probe_ticks);
        calls += entry.count;
        ticks += entry.count * least_of(stall, most_ticks);
    }
    return calls ? ticks / calls : 0;
}

/* For calls that never block. */
static void add_misses(struct scan *scan, const struct lane *lane,
                       const struct profile_record *record, const struct profile_record *part,
                       uint64_t calls, uint64_t timed)
{
    if (timed)
        scan->overhead.stall_ticks +=
            timed * mean_stall_ticks(scan->reader, part) / COST_STALL_SHARE;
    if (record->calls < lane->entry->cpu_ns / COST_EVICTED_AFTER_NS)
        scan->overhead.cost += calls * COST_EVICTED;
}

void overhead_add_calls(struct scan *scan, const struct lane *lane,
                        const struct profile_record *record, const struct profile_record *part,
                        struct counts *counts)
{
    const struct profile_header *header = scan->reader->header;
    const struct profile_node *node = READER_AT(scan->reader, struct profile_node, record->node);
    const struct profile_op *op =
        node ? READER_AT(scan->reader, struct profile_op, node->op) : NULL;
    if (!op)
        return;
    uint64_t timed =
        part && part->flags & RECORD_ESTIMATED ? 0 : least_of(counts->timed, counts->calls);
    uint64_t each = cost_of_call(record, op->op_class, op->flags, is_in_python(scan, record));
    scan->overhead.cost += timed * each + (counts->calls - timed) * cost_untimed(each, record) +
                           (part ? cost_of_record(record, op->flags) : counts->calls * COST_LIGHT);
    if (op->flags & OP_NEVER_BLOCKS && part)
        add_misses(scan, lane, record, part, counts->calls, timed);
    scan->overhead.cost +=
        counts->calls * cost_of_cold(header, part ?: record, op->op_class, op->flags);
    /* A budget that has given up names does not even read the path. */
    if (record->flags & RECORD_FOLDED && op->flags & OP_ON_FILE && !scan->report->budget)
        scan->overhead.cost += counts->calls * COST_LIGHT;
    if (part && part != record && part->outcome && cost_is_of_file(record, op->flags))
        scan->overhead.cost += COST_FAILURE;
    /* An inner call has no readings of its own, so all of its probe lies between the operator's. */
    uint64_t inside_ticks = excess_of(header->probe_ticks, header->probe_outer_ticks);
    if (op->op_class == OP_FUNCTION && op->flags & OP_NEVER_BLOCKS)
        inside_ticks += cost_ticks(header, COST_STUB - COST_CLOCK);
    counts->probe_ns =
        least_of(reader_ns(scan->reader, counts->timed * inside_ticks), counts->self_ns);
}

void overhead_add_samples(struct scan *scan, bool are_in_cprof, uint64_t samples, uint64_t ns)
{
    scan->overhead.samples += samples;
    scan->overhead.sampled_ns += samples ? ns : 0;
    scan->overhead.own_ns += are_in_cprof ? ns : 0;
    scan->overhead.cpu_ns += ns;
}

/* No sample sees a program's start. The library is two fifths of the quickest possible one.
 */
static uint64_t starts_ns(const struct scan *scan)
{
    uint64_t program_ns = ns_of(scan, COST_PROGRAM), programs = 0, cost = 0;
    LIST_EACH (const struct process, process, &scan->processes) {
        programs += !process->entry->forked;
        cost += process->entry->forked ? COST_FORK : 0;
        LIST_EACH (const struct lane, lane, &process->lanes) {
            cost += lane->entry->flags & THREAD_HAS_IO ? COST_THREAD_FILES : 0;
            if (lane->entry->tid != process->entry->pid)
                cost += COST_THREAD * (lane->entry->merged + 1UL);
            if (lane->entry->earlier_cpu_ns)
                program_ns = least_of(program_ns, lane->entry->earlier_cpu_ns * 2 / 5);
        }
    }
    return programs * program_ns + ns_of(scan, cost);
}

static uint64_t word_of(struct scan *scan, const char *section_name)
{
    const struct profile_section *section = scan_section(scan, section_name);
    return section && reader_span(scan->reader, scan_ref(scan, section),
                                  sizeof *section + sizeof *section->data)
               ? section->data[0]
               : 0;
}

void overhead_add_profile(struct scan *scan)
{
    const struct overhead_sums *sums = &scan->overhead;
    uint64_t light_bytes = least_of(word_of(scan, PROFILE_SECTION_LIGHT), scan->reader->size);
    uint64_t priced_ns = ns_of(scan, sums->cost + light_bytes * COST_LIGHT_BYTE) +
                         word_of(scan, PROFILE_SECTION_CHECKS);
    /* Samples speak only for the CPU time that they cover. */
    uint64_t covered_ns = part_of(priced_ns, sums->sampled_ns, sums->cpu_ns);
    uint64_t weights = sums->samples + WORTH_IN_SAMPLES;
    uint64_t seen_ns = priced_ns - part_of(covered_ns, sums->samples, weights) +
                       part_of(sums->own_ns, sums->samples, weights);
    /* No sample falls in cprof for these. */
    uint64_t unseen_ns = reader_ns(scan->reader, sums->stall_ticks) + starts_ns(scan) +
                         ns_of(scan, sums->samples * COST_SAMPLE) +
                         word_of(scan, PROFILE_SECTION_SAMPLING);
    scan->report->overhead_ns += seen_ns + unseen_ns;
}
