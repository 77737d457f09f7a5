#include "common/query/overview/breakdown.h"

#include "common/query/figures.h"
#include "common/query/overview/queueing.h"
#include "common/query/phrase.h"

/* Naming code may cost a pass over a symbol table, so only this many of a group's addresses that
 * lack an unwind table are gathered into their functions. */
enum { MOST_GATHERED = 64 };

enum { LONGEST_TICK_NS = 10000000, MANY_FAULTS = 100 };

struct parts {
    struct report *report;
    struct thread_group *group;
    struct breakdown *breakdown;
    struct list code;        /* struct code_use, outside calls, longest first */
    uint64_t code_ns;        /* their sum */
    uint64_t own_ns;         /* all of cprof's code */
    uint64_t own_outside_ns; /* the part that no call's duration covers, estimated */
    uint64_t own_inside_ns;  /* what the calls' lines have been relieved of */
    uint64_t samples[2];     /* of code outside calls, and of the rest */
    uint64_t sampled_ns;
};

/* What ran inside the calls of one function. */
struct inner_code {
    const struct function *function;
    uint64_t ns, self_ns;
    const struct code_use *heaviest;
};

void breakdown_add_code(struct report *report, const struct code_frame *frame,
                        const struct call *inside, uint64_t samples, uint64_t ns)
{
    struct code_use key = {inside->thread->group, inside->function, .function = frame->function};
    /* Calls that were only counted have no time to hold the sample. */
    if (report->timing == TIMING_OFF)
        key.inside = NULL;
    struct code_use *use =
        map_get(&report->code_uses, report->pool, &key, offsetof(struct code_use, ns), sizeof key);
    if (!use || (!use->frame && !list_add(&key.group->code, report->pool, use)))
        return;
    use->ns += ns;
    use->samples += samples;
    if (ns >= use->frame_ns) {
        use->frame = frame;
        use->frame_ns = ns;
    }
}

static struct breakdown_line *add_line(struct parts *parts, struct breakdown_line line)
{
    struct breakdown_line *kept =
        line.ns || line.row
            ? list_add_new(&parts->breakdown->lines, parts->report->pool, sizeof line)
            : NULL;
    if (kept)
        *kept = line;
    return kept;
}

static bool is_heavier(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct code_use *)a)->ns > ((const struct code_use *)b)->ns;
}

static void gather_by_name(struct parts *parts)
{
    struct named {
        const char *name;
        const struct module *module;
        struct code_use *use;
    };
    struct map known = {0};
    size_t gathered = 0, kept = 0;
    LIST_EACH (struct code_use, use, &parts->code) {
        struct named key = {.module = use->function->module}, *named = NULL;
        if (!use->function->is_entry && (!key.module || gathered++ < MOST_GATHERED)) {
            key.name = phrase_code_name(&parts->report->names, use->function);
            named =
                map_get(&known, parts->report->pool, &key, offsetof(struct named, use), sizeof key);
        }
        if (named && named->use) {
            named->use->ns += use->ns;
            named->use->samples += use->samples;
            continue;
        }
        if (named)
            named->use = use;
        parts->code.items[kept++] = use;
    }
    parts->code.count = kept;
}

static struct inner_code *inner_of(struct parts *parts, struct map *inner,
                                   const struct function *function)
{
    return map_get(inner, parts->report->pool, &function, sizeof(void *),
                   sizeof(struct inner_code));
}

/* About half of a probe lies between its two readings of the clock. */
static void sort_samples(struct parts *parts, struct map *inner)
{
    struct pool *pool = parts->report->pool;
    list_sort(&parts->group->code, pool, is_heavier, NULL);
    LIST_EACH (struct code_use, use, &parts->group->code) {
        bool is_own = use->frame && use->frame->is_own;
        uint64_t inside_ns = !use->inside ? 0 : is_own ? use->ns / 2 : use->ns;
        struct inner_code *code = use->inside ? inner_of(parts, inner, use->inside) : NULL;
        parts->samples[is_own || use->inside] += use->samples;
        parts->sampled_ns += use->samples ? use->ns : 0;
        if (code) {
            code->ns += inside_ns;
            code->heaviest = code->heaviest ?: is_own ? NULL : use;
        }
        if (is_own) {
            parts->own_ns += use->ns;
            parts->own_outside_ns += use->ns - inside_ns;
        } else if (!use->inside && list_add(&parts->code, pool, use)) {
            parts->code_ns += use->ns;
        }
    }
    gather_by_name(parts);
}

/* Returns the time of the rows. A range that is started and stopped by its id has no children,
 * whatever it spans, so annotations get no more than the calls leave. */
static uint64_t add_rows(struct parts *parts, struct map *inner)
{
    const struct thread_group *group = parts->group;
    uint64_t timed_ns = group->work_ns + group->idle_ns, sum_ns = 0;
    uint64_t left_ns = excess_of(group->lifetime_ns, timed_ns);
    LIST_EACH (const struct row, row, &group->rows) {
        struct inner_code *code = map_find(inner, &row->key.function, sizeof(void *));
        if (code)
            code->self_ns += row->counts.self_ns;
    }
    LIST_EACH (struct row, row, &group->rows) {
        const struct inner_code *code = map_find(inner, &row->key.function, sizeof(void *));
        struct breakdown_line line = {row->key.idle ? BREAKDOWN_WAIT : BREAKDOWN_CALL, .row = row};
        bool is_annotation = function_is_annotation(row->key.function);
        line.kind = is_annotation ? BREAKDOWN_ANNOTATED : line.kind;
        line.ns = part_of(row->counts.self_ns, is_annotation ? left_ns : group->lifetime_ns,
                          is_annotation ? group->annotated_ns : timed_ns);
        sum_ns += line.ns;
        uint64_t probe_ns = part_of(line.ns, row->counts.probe_ns, row->counts.self_ns);
        parts->own_inside_ns += probe_ns;
        line.ns -= probe_ns;
        line.code = code ? code->heaviest : NULL;
        line.cpu_ns = code ? least_of(part_of(code->ns, line.ns, code->self_ns), line.ns) : 0;
        add_line(parts, line);
    }
    return sum_ns;
}

/* By how much chance may have put too few samples between the calls: three standard errors. */
static uint64_t sampling_error_ns(const struct parts *parts)
{
    uint64_t count = least_of(parts->samples[0], parts->samples[1]) + 1, root = 1;
    while (root * root < count && root < UINT16_MAX)
        root++;
    uint64_t tick_ns = mean_of(parts->sampled_ns, parts->samples[0] + parts->samples[1]);
    return 3 * root * least_of(tick_ns, LONGEST_TICK_NS);
}

static uint64_t take(uint64_t *left_ns, uint64_t wanted_ns)
{
    uint64_t ns = least_of(*left_ns, wanted_ns);
    *left_ns -= ns;
    return ns;
}

static void add_code(struct parts *parts, uint64_t ns)
{
    uint64_t seen_ns = 0, given_ns = 0;
    LIST_EACH (const struct code_use, use, &parts->code) {
        seen_ns += use->ns;
        uint64_t due_ns = part_of(ns, seen_ns, parts->code_ns);
        add_line(parts, (struct breakdown_line){BREAKDOWN_CODE, due_ns - given_ns, .code = use});
        given_ns = due_ns;
    }
    add_line(parts, (struct breakdown_line){BREAKDOWN_CODE, .ns = ns - given_ns});
}

/* Its threads sleep by system calls of its own, which nothing can wrap. */
static bool uses_openmp(const struct thread_group *group)
{
    LIST_EACH (const struct code_use, use, &group->code) {
        for (const struct code_frame *frame = use->frame; frame; frame = frame->caller) {
            if (phrase_is_openmp(frame->function->module))
                return true;
        }
    }
    return false;
}

/* Divides the time between calls, the surest claims first. Returns how much of it was queueing. */
static uint64_t divide_rest(struct parts *parts, uint64_t left_ns)
{
    const struct thread_group *group = parts->group;
    /* A thread is preempted wherever it runs. Without samples, that is all there is to go by. */
    uint64_t fair_ns = part_of(group->runnable_ns, left_ns, thread_group_busy_ns(group));
    uint64_t queued_ns = parts->sampled_ns ? 0 : take(&left_ns, fair_ns);
    /* Nor do they show the probes, of which as much lies between the calls as within them. */
    uint64_t own_ns = parts->sampled_ns ? 0 : take(&left_ns, parts->own_inside_ns);
    uint64_t code_ns = take(&left_ns, excess_of(parts->code_ns, own_ns));
    own_ns += take(&left_ns, parts->own_outside_ns);
    if (group->has_totals)
        queued_ns += take(&left_ns, group->runnable_ns - queued_ns);
    own_ns += take(&left_ns, excess_of(parts->own_ns, own_ns + parts->own_inside_ns));
    code_ns += take(&left_ns,
                    least_of(sampling_error_ns(parts), excess_of(group->cpu_ns, code_ns + own_ns)));
    add_code(parts, code_ns);
    add_line(parts, (struct breakdown_line){BREAKDOWN_OWN, .ns = own_ns + parts->own_inside_ns});
    bool waited = group->major_faults < MANY_FAULTS && uses_openmp(group);
    add_line(parts,
             (struct breakdown_line){waited ? BREAKDOWN_WAIT : BREAKDOWN_ELSEWHERE, .ns = left_ns});
    return queued_ns;
}

static bool is_longer(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct breakdown_line *)a)->ns > ((const struct breakdown_line *)b)->ns;
}

void breakdown_settle(struct report *report, struct thread_group *group)
{
    struct parts parts = {report, group,
                          .breakdown = pool_take(report->pool, sizeof(struct breakdown))};
    struct breakdown *breakdown = group->breakdown = parts.breakdown;
    if (!breakdown)
        return;
    struct map inner = {0};
    sort_samples(&parts, &inner);
    uint64_t rows_ns = add_rows(&parts, &inner);
    uint64_t queued_ns = divide_rest(&parts, excess_of(group->lifetime_ns, rows_ns));
    queued_ns += queueing_take_from_calls(group, group->runnable_ns - queued_ns);
    uint64_t throttled_ns = part_of(queued_ns, group->throttled_ns, group->runnable_ns);
    add_line(&parts, (struct breakdown_line){BREAKDOWN_THROTTLED, .ns = throttled_ns});
    add_line(&parts, (struct breakdown_line){BREAKDOWN_QUEUE, .ns = queued_ns - throttled_ns});
    list_sort(&breakdown->lines, report->pool, is_longer, NULL);
    LIST_EACH (const struct breakdown_line, line, &breakdown->lines)
        breakdown->ns[line->kind] += line->ns;
}
