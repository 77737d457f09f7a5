#include "cli/output/json_details.h"

#include <string.h>

#include "common/query/columns.h"
#include "common/query/figures.h"
#include "common/query/keys/site.h"
#include "common/query/phrase.h"

static void put(struct json_object *object, const char *key, struct json_object *value)
{
    json_object_object_add_ex(object, key, value,
                              JSON_C_OBJECT_ADD_KEY_IS_NEW | JSON_C_OBJECT_KEY_IS_CONSTANT);
}

static void put_text(struct json_object *object, const char *key, const char *text)
{
    put(object, key, json_text(text));
}

static void put_number(struct json_object *object, const char *key, uint64_t number)
{
    put(object, key, json_object_new_uint64(number));
}

static void put_id(struct json_object *object, const char *key, int64_t id)
{
    put(object, key, id < 0 ? NULL : json_object_new_int64(id));
}

static void put_flag(struct json_object *object, const char *key, bool flag)
{
    put(object, key, json_object_new_boolean(flag));
}

static struct json_object *put_array(struct json_object *object, const char *key)
{
    struct json_object *array = json_object_new_array();
    put(object, key, array);
    return array;
}

static struct json_object *add_object(struct json_object *array)
{
    struct json_object *object = json_object_new_object();
    json_object_array_add(array, object);
    return object;
}

struct json_object *json_stack_array(struct names *names, const struct stack *stack)
{
    if (!stack)
        return NULL;
    struct json_object *array = json_object_new_array();
    STACK_EACH_FRAME (frame, names, stack)
        json_object_array_add(array, json_text(frame->name));
    return array;
}

/* One for each name in json_stack_array(). */
struct json_object *json_frames_array(struct names *names, const struct stack *stack)
{
    if (!stack)
        return NULL;
    struct json_object *array = json_object_new_array();
    STACK_EACH_FRAME (frame, names, stack) {
        struct json_object *object = add_object(array);
        put_text(object, "name", frame->name);
        put_text(object, "source", names_frame_source(names, frame));
        put(object, "inlined", json_object_new_boolean(frame->outer != NULL));
    }
    return array;
}

/* Innermost first, like a stack. */
struct json_object *json_path_array(const struct path *path)
{
    struct json_object *array = json_object_new_array();
    for (; path; path = path->parent)
        json_object_array_add(array, json_text(path->function->name));
    return array;
}

static struct json_object *add_call(struct json_object *array, struct names *names,
                                    const struct call *call, uint64_t start_ns,
                                    uint64_t duration_ns)
{
    struct json_object *object = add_object(array);
    const struct place *site = call->site ? names_resolve(names, call->site) : NULL;
    put_text(object, "name", call->function->name);
    put_number(object, "duration_ns", duration_ns);
    put(object, "start_ns", start_ns ? json_object_new_uint64(start_ns) : NULL);
    put_id(object, "pid", call->thread->pid);
    put_id(object, "tid", call->thread->tid);
    put_text(object, "thread", call->thread->name);
    put_id(object, "rank", call->thread->rank);
    put_text(object, "parent", call->path->parent ? call->path->parent->function->name : NULL);
    put_text(object, "site", site ? site->name : NULL);
    put_text(object, "source", site ? site->source : NULL);
    put_text(object, "via", key_site_via(names, call));
    put_text(object, "file", call->file);
    put_text(object, "lock", call->lock ? names_lock(names, call->lock) : NULL);
    put_flag(object, "idle", call->idle);
    return object;
}

static bool is_slower(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct slow_call *)a)->duration_ns > ((const struct slow_call *)b)->duration_ns;
}

static void add_slowest(struct json_object *array, struct report *report)
{
    struct list all = {0};
    LIST_EACH (const struct slow_call, slow, &report->slowest)
        list_add(&all, report->pool, slow);
    LIST_EACH (const struct slow_call, slow, &report->slow_waits)
        list_add(&all, report->pool, slow);
    list_sort(&all, report->pool, is_slower, NULL);
    LIST_EACH (const struct slow_call, slow, &all) {
        const struct call *call = &slow->call;
        struct json_object *object =
            add_call(array, &report->names, call, slow->start_ns, slow->duration_ns);
        put_number(object, "runnable_ns", slow->runnable_ns);
        put_text(object, "errno", call->error ? ERROR_NAME(call->error) : NULL);
        put(object, "stack", json_stack_array(&report->names, call->stack));
        put(object, "frames", json_frames_array(&report->names, call->stack));
    }
}

static void add_unfinished(struct json_object *array, struct report *report)
{
    struct names *names = &report->names;
    LIST_EACH (const struct open_call, open, &report->unfinished) {
        struct json_object *object =
            add_call(array, names, &open->call, open->start_ns, open->duration_ns);
        put_flag(object, "at_least", open->at_least);
        put_number(object, "depth", open->depth);
        put_flag(object, "innermost", open->innermost);
        put_id(object, "holder_tid", open->holder ? open->holder->tid : -1);
        put_text(object, "holder_site",
                 open->holder_site ? names_resolve(names, open->holder_site)->name : NULL);
    }
}

static void add_deadlocks(struct json_object *array, struct report *report)
{
    LIST_EACH (const struct deadlock, deadlock, &report->deadlocks) {
        struct json_object *object = add_object(array);
        put_id(object, "pid",
               ((const struct open_call *)deadlock->calls.items[0])->call.thread->pid);
        struct json_object *tids = put_array(object, "tids"), *locks = put_array(object, "locks");
        LIST_EACH (const struct open_call, open, &deadlock->calls) {
            struct lock *lock = open->call.lock;
            json_object_array_add(tids, json_object_new_int(open->call.thread->tid));
            json_object_array_add(locks, json_text(lock ? names_lock(&report->names, lock) : NULL));
        }
    }
}

static void add_findings(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct finding, finding, &report->findings) {
        struct json_object *object = add_object(array);
        put_text(object, "kind", finding->kind);
        put_text(object, "text", finding->text);
        TEXT_LOCAL(command, 8192);
        phrase_command(&command, report, finding->options);
        put_text(object, "command", command.size ? command.bytes : NULL);
    }
}

static void add_frames(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct slow_frame, frame, &report->slow_frames) {
        struct json_object *object = add_object(array);
        put_number(object, "number", frame->number);
        put_number(object, "duration_ns", frame->duration_ns);
        put_number(object, "start_ns", frame->start_ns);
        put_id(object, "pid", frame->pid);
        struct json_object *parts = put_array(object, "parts");
        for (const struct frame_part *part = frame->parts; part < frame->parts + frame->part_count;
             part++) {
            struct json_object *item = add_object(parts);
            put_text(item, "name", part->path->function->name);
            put(item, "path", json_path_array(part->path));
            put_id(item, "tid", part->tid);
            put_number(item, "calls", part->calls);
            put_number(item, "self_ns", part->self_ns);
        }
    }
}

static void add_ranks(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct rank_time, rank, &report->ranks.entries) {
        struct json_object *object = add_object(array);
        put_id(object, "rank", rank->rank);
        put_text(object, "host", rank->host);
        put_number(object, "elapsed_ns", rank->elapsed_ns);
        put_flag(object, "at_least", rank->end_is_guess);
        put_number(object, "mpi_ns", rank->mpi_ns);
    }
}

static void put_known(struct json_object *object, const char *key, bool is_known, uint64_t number)
{
    put(object, key, is_known ? json_object_new_uint64(number) : NULL);
}

static void add_threads(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct thread, thread, &report->threads) {
        struct json_object *object = add_object(array);
        put_id(object, "pid", thread->pid);
        put_id(object, "tid", thread->tid);
        put_text(object, "thread", thread->name);
        put_text(object, "program", thread->program);
        put_id(object, "rank", thread->rank);
        put_number(object, "count", thread->count);
        put_number(object, "life_ns", thread->lifetime_ns);
        put_flag(object, "at_least", thread->end_is_guess);
        put_known(object, "cpu_ns", thread->has_totals, thread->cpu_ns);
        put_known(object, "runnable_ns", thread->has_totals || thread->runnable_ns,
                  thread->runnable_ns);
        put_known(object, "major_faults", thread->has_totals, thread->major_faults);
        put_number(object, "calls", thread->calls);
    }
}

static void add_gaps(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        struct json_object *object = add_object(array);
        put_text(object, "kind", gap->kind);
        put_text(object, "subject", gap->subject);
        put_text(object, "detail", gap->detail);
        put_number(object, "count", gap->count);
    }
}

static void put_heap(struct json_object *run, const struct holdings *holdings)
{
    bool has_resident = holdings->most_resident_bytes;
    put_text(run, "heap", holdings->is_sampled ? "sampled" : "exact");
    put_number(run, "heap_peak_bytes", holdings->heap.peak_bytes);
    put_number(run, "heap_live_bytes", holdings->heap.live_bytes);
    put_number(run, "heap_live_blocks", holdings->heap.live_blocks);
    put_known(run, "resident_bytes", has_resident, holdings->resident_bytes);
    put_known(run, "resident_peak_bytes", has_resident, holdings->most_resident_bytes);
    put_known(run, "resident_anonymous_bytes", has_resident, holdings->anonymous_bytes);
    put_known(run, "heap_table_bytes", has_resident, holdings->table_bytes);
}

static struct json_object *run_object(const struct report *report)
{
    static const char *const lives[] = {[LIFE_RUNNING] = "running",
                                        [LIFE_EXITED] = "exited",
                                        [LIFE_KILLED] = "killed",
                                        [LIFE_ENDED] = "ended"};
    static const char *const timings[] = {"all", "sampled", "off"};
    struct json_object *object = json_object_new_object();
    put_text(object, "program", report->program);
    put_id(object, "pid", report->pid);
    put_text(object, "host", report->host);
    put_text(object, "state", lives[report->life]);
    put_id(object, "exit_status",
           report->life == LIFE_EXITED && !report->was_left ? report->exit_status : -1);
    put_text(object, "timing", timings[report->timing]);
    put_number(object, "start_ns", report->start_ns);
    put_number(object, "elapsed_ns", report->elapsed_ns);
    put_flag(object, "at_least", report->end_is_guess);
    put_known(object, "cpu_ns", report->has_totals, report->cpu_ns);
    put_number(object, "paused_ns", report->paused_ns);
    put_number(object, "overhead_ns", report->overhead_ns);
    put_number(object, "profiles", report->profiles);
    put_number(object, "processes", report->process_count);
    put_number(object, "threads", report->thread_count);
    put_number(object, "calls", report->calls);
    put_number(object, "events", report->events);
    if (report->request.span) {
        put_number(object, "since_ns", report->span.since_ns);
        put_number(object, "until_ns", report->span.until_ns);
        put_number(object, "span_calls", report->span_calls);
        put_known(object, "span_cpu_ns", report->has_totals && !report->span_lacks_cpu,
                  report->span_cpu_ns);
    }
    if (report->holdings.processes)
        put_heap(object, &report->holdings);
    return object;
}

static void add_missing_names(struct json_object *array, const struct report *report)
{
    LIST_EACH (const struct missing_names, missing, &report->names.missing.entries) {
        struct json_object *object = add_object(array);
        put_text(object, "subject", missing->subject);
        put_text(object, "remedy", missing->remedy);
    }
}

struct json_object *json_report_details(struct report *report)
{
    struct json_object *object = json_object_new_object();
    put(object, "run", run_object(report));
    add_threads(put_array(object, "threads"), report);
    add_findings(put_array(object, "findings"), report);
    add_slowest(put_array(object, "slowest"), report);
    add_unfinished(put_array(object, "unfinished"), report);
    add_deadlocks(put_array(object, "deadlocks"), report);
    add_frames(put_array(object, "slowest_frames"), report);
    add_ranks(put_array(object, "ranks"), report);
    put_id(object, "straggler", report->straggler ? report->straggler->rank : -1);
    /* Last, because naming the sites above can add a gap. */
    add_gaps(put_array(object, "gaps"), report);
    add_missing_names(put_array(object, "missing_names"), report);
    return object;
}
