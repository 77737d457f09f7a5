#include "cli/output/page/wall.h"

#include "common/query/figures.h"
#include "common/screen/labels.h"

/* Some time, to be divided by weight without losing any to rounding. */
struct share {
    const void *owner; /* a row of the overview, or a group for its sampled code */
    uint64_t ns, weight;
    uint64_t seen_weight, given_ns;
};

static uint64_t take_part(struct share *share, uint64_t weight)
{
    uint64_t before_ns = share->given_ns;
    share->seen_weight += weight;
    share->given_ns = part_of(share->ns, share->seen_weight, share->weight);
    return share->given_ns - before_ns;
}

static const void *owner_of_line(const struct thread_group *group,
                                 const struct breakdown_line *line)
{
    return line->row ? (const void *)line->row : line->code ? group : NULL;
}

static const void *owner_of_fact(const struct report *report, const struct fact *fact)
{
    const struct row_key *key = &fact->row.key;
    if (report->request.kind == ROWS_CALLS)
        return table_lookup(&report->overview, key);
    bool is_timed_by_call = fact->in_call && report->timing != TIMING_OFF;
    bool is_code = report->request.kind == ROWS_CPU && strcmp(key->function->name, CODE_OWN) != 0;
    return is_code && !is_timed_by_call ? key->group : NULL;
}

void wall_share_out(struct facts *facts)
{
    const struct report *report = facts->report;
    struct map shares = {0};
    struct share *share;
    LIST_EACH (const struct thread_group, group, &report->groups.entries) {
        LIST_EACH (const struct breakdown_line, line, &group->breakdown->lines) {
            const void *owner = owner_of_line(group, line);
            if (!owner)
                continue;
            share = map_get(&shares, facts->pool, &owner, sizeof owner, sizeof *share);
            share->ns += line->ns;
            share->weight += line->row ? line->row->counts.self_ns : line->code->ns;
        }
    }
    LIST_EACH (struct fact, fact, &facts->all.entries) {
        const void *owner = owner_of_fact(report, fact);
        if ((share = map_find(&shares, &owner, sizeof owner)))
            fact->wall_ns = take_part(share, fact->row.counts.self_ns);
    }
}

/* A breakdown is kept for a whole group, so this is each thread's likely part of a line. */
static uint64_t weight_of(const struct thread *thread, enum breakdown_kind kind)
{
    if (kind == BREAKDOWN_QUEUE || kind == BREAKDOWN_THROTTLED)
        return thread->runnable_ns + 1;
    if (kind == BREAKDOWN_CODE || kind == BREAKDOWN_OWN)
        return thread->cpu_ns + 1;
    uint64_t known_ns = thread->work_ns + thread->idle_ns + thread->cpu_ns + thread->runnable_ns;
    return excess_of(thread->lifetime_ns, known_ns) + 1;
}

/* A line's label, as a function. */
struct stand_in {
    const char *name;
    struct function function;
    struct path path;
};

static void add_line(struct facts *rest, struct map *stand_ins, const struct list *threads,
                     const struct breakdown_line *line)
{
    struct report *report = rest->report;
    TEXT_LOCAL(label, 256);
    label_line(&label, report, ((const struct thread *)threads->items[0])->group, line,
               label.capacity);
    const char *name = names_string(&report->names, label.bytes);
    struct stand_in *known = map_get(stand_ins, report->pool, &name, sizeof name, sizeof *known);
    known->function = (struct function){name, OP_FUNCTION, .name = name};
    known->path.function = &known->function;
    struct share share = {.ns = line->ns};
    LIST_EACH (const struct thread, thread, threads)
        share.weight += weight_of(thread, line->kind);
    LIST_EACH (struct thread, thread, threads) {
        struct call call = {thread, &known->function, &known->path,
                            .idle = line->kind == BREAKDOWN_WAIT};
        facts_find(rest, &report->names, &call)->wall_ns +=
            take_part(&share, weight_of(thread, line->kind));
    }
}

void wall_add_rest(struct facts *rest)
{
    struct members {
        const struct thread_group *group;
        struct list threads;
    };
    struct report *report = rest->report;
    struct map groups = {0}, stand_ins = {0};
    rest->pool = report->pool;
    LIST_EACH (const struct thread, thread, &report->threads) {
        struct members *members = thread->group ? map_get(&groups, report->pool, &thread->group,
                                                          sizeof(void *), sizeof *members)
                                                : NULL;
        if (members)
            list_add(&members->threads, report->pool, thread);
    }
    LIST_EACH (const struct members, members, &groups.entries) {
        LIST_EACH (const struct breakdown_line, line, &members->group->breakdown->lines) {
            if (!owner_of_line(members->group, line))
                add_line(rest, &stand_ins, &members->threads, line);
        }
    }
}
