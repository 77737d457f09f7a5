#include "cli/output/page/facts.h"

#include "common/query/rows.h"

_Static_assert(KEY_COLUMNS <= 64, "a bit for each key");

unsigned facts_dimensions(enum row_kind kind)
{
    unsigned by = ((1U << DIMENSIONS) - 1) & ~BY_TIME;
    /* Asked for stacks, the engine would not tell of each function on them. */
    return kind == ROWS_CPU ? by & ~(BY_STACK | BY_ERROR) : by & ~BY_CODE;
}

static void add_key(struct facts *facts, struct names *names, const struct call *call)
{
    struct list *keys = &facts->next.keys;
    if (facts->next.depth == keys->count)
        list_add_new(keys, facts->pool, sizeof(struct row_key));
    dimensions_key_of(keys->items[facts->next.depth++], facts->by, names, call);
}

static const struct scope *find_scope(struct facts *facts, const struct scope *outer,
                                      const struct row_key *key, const struct row_key *inner)
{
    struct scope wanted;
    memset(&wanted, 0, sizeof wanted);
    wanted.outer = outer;
#define KEY(id, field, ...)                                                                        \
    if (key->field != inner->field) {                                                              \
        wanted.key.field = key->field;                                                             \
        wanted.changes |= 1UL << COLUMN_##id;                                                      \
    }
#include "common/query/dimensions.def"
    wanted.key.function = key->function;
    struct scope *scope = map_get(&facts->scopes, facts->pool, &wanted,
                                  offsetof(struct scope, number), sizeof wanted);
    scope->number = scope->number ?: facts->scopes.entries.count;
    return scope;
}

static const struct fact_thread *find_thread(struct facts *facts, const struct thread *thread)
{
    if (!(facts->by & BY_THREAD))
        return NULL;
    struct fact_thread *known = map_get(&facts->threads, facts->pool, &thread->serial,
                                        sizeof thread->serial, sizeof *known);
    known->number = known->number ?: facts->threads.entries.count;
    known->cpu_ns = thread->cpu_ns;
    known->start_ns = thread->start_ns;
    known->lost_events |= thread->lost_events;
    return known;
}

static void begin_fact(struct facts *facts, struct names *names, const struct call *call)
{
    facts->pool = names->pool;
    facts->next.fact = (struct fact){.thread = find_thread(facts, call->thread),
                                     .recursion = call->recursion,
                                     .in_call = call->in_call};
    add_key(facts, names, call);
}

static struct fact *end_fact(struct facts *facts)
{
    struct fact *wanted = &facts->next.fact;
    void **keys = facts->next.keys.items;
    while (--facts->next.depth)
        wanted->scope =
            find_scope(facts, wanted->scope, keys[facts->next.depth], keys[facts->next.depth - 1]);
    memcpy(&wanted->row.key, keys[0], sizeof wanted->row.key);
    struct fact *fact =
        map_get(&facts->all, facts->pool, wanted,
                offsetof(struct fact, row.key) + sizeof wanted->row.key, sizeof *fact);
    fact->number = fact->number ?: facts->all.entries.count;
    counts_add(&fact->row.counts, &wanted->row.counts);
    return fact;
}

struct fact *facts_find(struct facts *facts, struct names *names, const struct call *call)
{
    begin_fact(facts, names, call);
    for (const struct path *path = call->path ? call->path->parent : NULL; path;
         path = path->parent) {
        struct call outer = rows_enclosing_call(call, path);
        if (!facts->report || rows_keep(facts->report, &outer))
            add_key(facts, names, &outer);
    }
    return end_fact(facts);
}

/* The functions of a sampled stack come one after another, with the same serial. */
static void take_sampled(struct facts *facts, const struct call *call, const struct counts *counts)
{
    facts->shares_total = true;
    if (facts->next.depth && counts->sample_serial == facts->next.fact.row.counts.sample_serial) {
        add_key(facts, &facts->report->names, call);
        return;
    }
    if (facts->next.depth)
        end_fact(facts);
    begin_fact(facts, &facts->report->names, call);
    facts->next.fact.row.counts = *counts;
}

static void take(struct row_taker *taker, struct report *report, const struct call *call,
                 const struct counts *counts, const struct bin *bins, size_t bin_count)
{
    struct facts *facts = (struct facts *)taker;
    facts->report = report;
    taker->has_given_up = facts_overflowed(facts);
    if (taker->has_given_up)
        return;
    if (counts->sample_serial) {
        take_sampled(facts, call, counts);
        return;
    }
    if (facts->next.depth)
        end_fact(facts);
    struct row *row = &facts_find(facts, &report->names, call)->row;
    counts_add(&row->counts, counts);
    for (size_t i = 0; i < bin_count; i++)
        row_add_bin(row, report->pool, bins[i].ns, bins[i].count);
}

bool facts_load(struct facts *facts, const struct export_job *job, enum row_kind kind)
{
    struct export_job loading = *job;
    facts->taker.take = take;
    loading.source.report.kind = kind;
    loading.source.report.taker = &facts->taker;
    facts->report = export_load(
        &loading, WANT_ROWS | WANT_OVERVIEW | WANT_SLOWEST | WANT_THREADS | WANT_SITES, facts->by);
    if (!facts->report)
        return false;
    facts->pool = facts->report->pool;
    if (facts->next.depth)
        end_fact(facts);
    return true;
}
