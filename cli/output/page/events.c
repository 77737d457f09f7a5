#include "cli/output/page/events.h"

#include <stdlib.h>

#include "cli/output/page/fact_keys.h"
#include "cli/term/progress.h"
#include "common/query/figures.h"
#include "common/query/rows.h"

enum {
    MOST_EVENTS = 150000,
    NEIGHBOURS = 6,         /* on each side of a call */
    NEIGHBOUR_DIVISOR = 32, /* each is worth this fraction of the call's duration */
    MOMENTS = 1000,         /* into which the run is divided, to count the events left out */
    PROGRESS_EVENTS = 1 << 16,
};

enum event_state { EVENT_RETURNED, EVENT_UNFINISHED, EVENT_AT_LEAST };

struct event {
    const struct fact *fact;
    uint64_t start_ns, duration_ns; /* the first from the start of the run */
    uint64_t worth_ns;
    enum event_state state;
};

/* A thread's events of one moment that are left out. */
struct crowd {
    const struct fact_thread *thread;
    uint64_t moment, count;
    const struct fact *fact; /* of any of them */
};

/* The time for which a thread's events were overwritten. */
struct loss {
    const struct fact_thread *thread;
    uint64_t until_ns;
};

struct keeper {
    struct facts facts;
    const struct report *outline;
    struct event *events; /* room for twice MOST_EVENTS */
    size_t count;
    uint64_t seen, least_worth_ns, moment_ns;
    struct map crowds, losses;
};

static int compare_numbers(const void *a, const void *b)
{
    uint64_t left = *(const uint64_t *)a, right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

static void drop_slight(struct keeper *keeper)
{
    size_t kept = 0;
    for (const struct event *at = keeper->events; at != keeper->events + keeper->count; at++) {
        if (at->worth_ns >= keeper->least_worth_ns) {
            keeper->events[kept++] = *at;
            continue;
        }
        struct crowd key = {at->fact->thread, .moment = at->start_ns / keeper->moment_ns};
        struct crowd *crowd = map_get(&keeper->crowds, keeper->facts.pool, &key,
                                      offsetof(struct crowd, count), sizeof key);
        crowd->count++;
        crowd->fact = at->fact;
    }
    keeper->count = kept;
}

static void thin_out(struct keeper *keeper)
{
    enum { SAMPLES = 1021 };
    for (drop_slight(keeper); keeper->count > MOST_EVENTS; drop_slight(keeper)) {
        uint64_t worths[SAMPLES];
        for (size_t i = 0; i < SAMPLES; i++)
            worths[i] = keeper->events[i * keeper->count / SAMPLES].worth_ns;
        qsort(worths, SAMPLES, sizeof *worths, compare_numbers);
        keeper->least_worth_ns = worths[SAMPLES - SAMPLES * MOST_EVENTS / keeper->count] + 1;
    }
}

static void raise_worth(struct event *event, const struct event *neighbour)
{
    if (neighbour->duration_ns / NEIGHBOUR_DIVISOR > event->worth_ns)
        event->worth_ns = neighbour->duration_ns / NEIGHBOUR_DIVISOR;
}

static struct event *add_event(struct keeper *keeper, const struct fact *fact, uint64_t date_ns,
                               uint64_t duration_ns)
{
    if (!keeper->events)
        keeper->events = pool_take(keeper->facts.pool, sizeof *keeper->events * 2 * MOST_EVENTS);
    if (keeper->count == 2 * (size_t)MOST_EVENTS)
        thin_out(keeper);
    struct event *event = &keeper->events[keeper->count++];
    *event = (struct event){fact, excess_of(date_ns, keeper->outline->start_ns), duration_ns,
                            .worth_ns = duration_ns};
    for (size_t i = 1; i <= NEIGHBOURS && i < keeper->count; i++) {
        if ((event - i)->fact->thread != fact->thread)
            break;
        raise_worth(event, event - i);
        raise_worth(event - i, event);
    }
    return event;
}

static void on_event(void *context, struct names *names, struct call *call, uint64_t start_ns,
                     uint64_t duration_ns)
{
    struct keeper *keeper = context;
    bool idle = call_is_idle(call, duration_ns);
    const struct fact **facts = call->user =
        call->user ?: pool_take(names->pool, 2 * sizeof(void *));
    if (!facts[idle]) {
        struct call copy = *call;
        copy.idle = idle;
        facts[idle] = facts_find(&keeper->facts, names, &copy);
    }
    const struct event *event = add_event(keeper, facts[idle], start_ns, duration_ns);
    if (call->thread->lost_events) {
        struct loss *loss = map_get(&keeper->losses, names->pool, &event->fact->thread,
                                    sizeof(void *), sizeof *loss);
        loss->until_ns = excess_of(call->thread->kept_from_ns, keeper->outline->start_ns);
    }
    if (++keeper->seen % PROGRESS_EVENTS == 0)
        progress_update("exporting events", keeper->seen, keeper->outline->events);
}

static void add_slow_calls(struct keeper *keeper, const struct list *slowest)
{
    LIST_EACH (const struct slow_call, slow, slowest) {
        const struct fact *fact =
            facts_find(&keeper->facts, &keeper->facts.report->names, &slow->call);
        uint64_t start_ns = excess_of(slow->start_ns, keeper->outline->start_ns);
        bool is_known = false;
        for (size_t i = 0; i < keeper->count && !is_known; i++)
            is_known = keeper->events[i].start_ns == start_ns &&
                       keeper->events[i].fact->thread == fact->thread;
        if (!is_known)
            add_event(keeper, fact, slow->start_ns, slow->duration_ns)->worth_ns = UINT64_MAX;
    }
}

static void add_open_calls(struct keeper *keeper)
{
    struct report *report = keeper->facts.report;
    LIST_EACH (const struct open_call, open, &report->unfinished) {
        if (!open->start_ns || !rows_keep(report, &open->call))
            continue;
        const struct fact *fact = facts_find(&keeper->facts, &report->names, &open->call);
        add_event(keeper, fact, open->start_ns, open->duration_ns)->state =
            open->at_least ? EVENT_AT_LEAST : EVENT_UNFINISHED;
    }
}

/* By thread, then by start, with a call before those inside it. */
static bool is_earlier(const void *a, const void *b, const void *context)
{
    const struct event *left = a, *right = b;
    (void)context;
    if (left->fact->thread != right->fact->thread)
        return left->fact->thread->number < right->fact->thread->number;
    if (left->start_ns != right->start_ns)
        return left->start_ns < right->start_ns;
    return left->duration_ns > right->duration_ns;
}

static void put_events(struct document *document, struct json_object *object, struct keeper *keeper)
{
    struct list all = {0};
    for (size_t i = 0; i < keeper->count; i++)
        list_add(&all, keeper->facts.pool, &keeper->events[i]);
    list_sort(&all, keeper->facts.pool, is_earlier, NULL);
    PUT_LIST(document, object, "fact", const struct event, event, &all, event->fact->number - 1);
    PUT_LIST(document, object, "start", const struct event, event, &all, event->start_ns);
    PUT_LIST(document, object, "duration", const struct event, event, &all, event->duration_ns);
    PUT_LIST(document, object, "state", const struct event, event, &all, event->state);
}

static void put_missing(struct document *document, struct json_object *object,
                        const struct keeper *keeper)
{
    struct json_object *crowds = put_object(object, "crowds"), *losses = put_array(object, "lost");
    const struct list *all = &keeper->crowds.entries;
    put_number(crowds, "shorterThan", keeper->least_worth_ns);
    put_number(crowds, "span", keeper->moment_ns);
    PUT_LIST(document, crowds, "fact", const struct crowd, crowd, all, crowd->fact->number - 1);
    PUT_LIST(document, crowds, "moment", const struct crowd, crowd, all, crowd->moment);
    PUT_LIST(document, crowds, "count", const struct crowd, crowd, all, crowd->count);
    LIST_EACH (const struct loss, loss, &keeper->losses.entries) {
        struct json_object *entry = push_object(losses);
        put_number(entry, "thread", loss->thread->number);
        put_number(entry, "since", excess_of(loss->thread->start_ns, keeper->outline->start_ns));
        put_number(entry, "until", loss->until_ns);
    }
}

bool events_put(struct document *document, const struct export_job *job)
{
    struct keeper keeper = {.facts.by = facts_dimensions(ROWS_CALLS) & ~BY_STACK,
                            .outline = job->outline,
                            .moment_ns = job->outline->elapsed_ns / MOMENTS + 1};
    struct export_job playing = *job;
    playing.source.report.kind = ROWS_CALLS;
    playing.source.report.on_event = on_event;
    playing.source.report.event_context = &keeper;
    /* Without a timeline, the outline has all that another reading would find. */
    bool has_all = !job->outline->events && job->outline->request.kind == ROWS_CALLS;
    struct report *report =
        has_all ? job->outline : export_load(&playing, job->outline->request.want, 0);
    if (!report)
        return false;
    keeper.facts.report = report;
    keeper.facts.pool = report->pool;
    thin_out(&keeper);
    add_slow_calls(&keeper, &report->slowest);
    add_slow_calls(&keeper, &report->slow_waits);
    add_open_calls(&keeper);

    struct json_object *object = put_object(document->data, "events");
    put_flag(object, "recorded", report->events);
    put_flag(object, "onlyTimed", report->timing == TIMING_SAMPLED);
    fact_keys_put(document, put_object(object, "facts"), &keeper.facts);
    put_events(document, object, &keeper);
    put_missing(document, object, &keeper);
    if (!has_all)
        model_free(report);
    return true;
}
