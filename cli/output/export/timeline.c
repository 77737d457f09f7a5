#include "cli/output/export/timeline.h"

#include "cli/output/export/nesting.h"
#include "cli/output/json.h"
#include "cli/term/progress.h"
#include "common/base/text.h"
#include "common/query/figures.h"
#include "common/query/rows.h"

enum {
    MOST_LANES = 256,       /* tracks of one thread */
    SPARE_IDS = 10000000,   /* past any pid */
    PROGRESS_EVENTS = 4096, /* between updates */
};

struct process {
    const char *host;
    int32_t real_pid;
    uint32_t namesakes;
    int32_t id_offset;
    int32_t rank;
    const char *program; /* the last that it ran */
    uint64_t start_ns;
};

struct lane {
    struct track *track;
    struct nesting nesting;
};

struct player {
    const struct export_job *job;
    struct timeline_sink *sink;
    struct map processes, pid_uses, tracks, labels;
    uint64_t events, crowded_out;
    /* The thread being played. */
    struct thread thread;
    int32_t id_offset;
    struct lane *lanes[MOST_LANES];
    size_t lane_count;
};

static int32_t enter_process(struct player *player, const struct thread *thread)
{
    struct names *names = player->sink->names;
    struct process key = {
        .host = thread->host, .real_pid = thread->pid, .namesakes = thread->namesakes};
    struct process *process = map_get(&player->processes, names->pool, &key,
                                      offsetof(struct process, id_offset), sizeof key);
    if (!process->program) {
        int32_t *uses = map_get(&player->pid_uses, names->pool, &thread->pid, sizeof thread->pid,
                                2 * sizeof *uses);
        process->id_offset = uses[1]++ % (INT32_MAX / 2 / SPARE_IDS) * SPARE_IDS;
    }
    if (thread->start_ns >= process->start_ns) {
        process->program = thread->program ?: "(unknown)";
        process->rank = thread->rank;
        process->start_ns = thread->start_ns;
    }
    return process->id_offset;
}

static void name_processes(struct player *player)
{
    LIST_EACH (const struct process, process, &player->processes.entries) {
        const char *name = process->program;
        if (process->rank >= 0)
            name = names_format(player->sink->names, "%s (rank %d on %s)", name, process->rank,
                                process->host ?: "?");
        player->sink->on_process(player->sink,
                                 (int32_t)((int64_t)process->real_pid + process->id_offset), name);
    }
}

static void enter_thread(struct player *player, const struct thread *thread)
{
    const struct thread *last = &player->thread;
    if (thread->tid == last->tid && thread->start_ns == last->start_ns &&
        thread->host == last->host && thread->namesakes == last->namesakes && player->lane_count)
        return;
    player->thread = *thread;
    player->id_offset = enter_process(player, thread);
    player->lane_count = 0;
}

static struct track *track_for(struct player *player, const char *side, uint64_t overlap)
{
    struct names *names = player->sink->names;
    const struct thread *thread = &player->thread;
    struct track key = {.pid = (int32_t)((int64_t)thread->pid + player->id_offset),
                        .tid = (int32_t)((int64_t)thread->tid + player->id_offset),
                        .side = side,
                        .overlap = overlap};
    struct track *track =
        map_get(&player->tracks, names->pool, &key, offsetof(struct track, id), sizeof key);
    if (track->id && thread->start_ns <= track->start_ns)
        return track;
    track->id = track->id ?: player->tracks.entries.count;
    track->start_ns = thread->start_ns;
    track->name = side ? names_format(names, "%s: %s", thread->name, side) : thread->name;
    if (overlap)
        track->name = names_format(names, "%s (%lu)", track->name, overlap + 1);
    player->sink->on_track(player->sink, track);
    return track;
}

/* The first of the thread's tracks for `side` on which the span nests. */
static struct track *place(struct player *player, const char *side, struct span *span)
{
    uint64_t overlap = 0;
    for (size_t i = 0; i < MOST_LANES; i++) {
        if (!player->lanes[i])
            player->lanes[i] = pool_take(player->sink->names->pool, sizeof(struct lane));
        struct lane *lane = player->lanes[i];
        if (i == player->lane_count) {
            lane->track = track_for(player, side, overlap);
            lane->nesting.count = 0;
            player->lane_count++;
        }
        if (lane->track->side != side)
            continue;
        if (nesting_add(&lane->nesting, span))
            return lane->track;
        overlap++;
    }
    return NULL;
}

static void add_detail(struct label *label, const char *key, const char *value)
{
    struct detail *detail = label->details;
    while (detail->key)
        detail++;
    if (value)
        *detail = (struct detail){key, value};
}

static struct label *intern_label(struct player *player, const struct label *key)
{
    return map_get(&player->labels, player->sink->names->pool, key, offsetof(struct label, user),
                   sizeof *key);
}

static struct label *label_for(struct player *player, const struct call *call, bool unfinished)
{
    struct names *names = player->sink->names;
    struct label key = {.name = call->function->name,
                        .kind = call->function->kind ? call->function->kind : "call",
                        .instant = call->function->op_class == OP_MARK};
    add_detail(&key, "file", call->file);
    add_detail(&key, "lock", call->lock ? names_lock(names, call->lock) : NULL);
    if (unfinished)
        add_detail(&key, "state", "unfinished");
    else if (call->error)
        add_detail(&key, "errno", names_string(names, ERROR_NAME(call->error)));
    if (call->site) {
        add_detail(&key, "site", names_resolve(names, call->site)->name);
        /* Without its folders, as Chrome's format repeats it in every event. */
        if (call->site->source)
            add_detail(&key, "source", names_string(names, text_basename(call->site->source)));
    }
    return intern_label(player, &key);
}

static void play(struct player *player, const struct call *call, struct label *label,
                 const char *side, uint64_t start_ns, uint64_t duration_ns)
{
    uint64_t origin_ns = player->job->outline->start_ns;
    struct span span = {.start_ns = start_ns > origin_ns ? start_ns - origin_ns : 0,
                        .depth = call->path ? call->path->depth : 0};
    span.end_ns = span.start_ns + duration_ns;
    enter_thread(player, call->thread);
    struct track *track = place(player, side, &span);
    if (track)
        player->sink->on_event(player->sink, track, label, span.start_ns, span.end_ns);
    else
        player->crowded_out++;
}

static void on_event(void *context, struct names *names, struct call *call, uint64_t start_ns,
                     uint64_t duration_ns)
{
    struct player *player = context;
    player->sink->names = names;
    if (!call->user)
        call->user = label_for(player, call, false);
    struct label *label = call->user;
    uint64_t class = call->function->op_class;
    play(player, call, label, class == OP_TASK || class == OP_FRAME ? label->kind : NULL, start_ns,
         duration_ns);
    if (++player->events % PROGRESS_EVENTS == 0)
        progress_update("exporting events", player->events, player->job->outline->events);
}

static void play_unfinished(struct player *player, struct report *report)
{
    for (size_t i = report->unfinished.count; i--;) {
        const struct open_call *open = report->unfinished.items[i];
        if (open->start_ns && rows_keep(report, &open->call))
            play(player, &open->call, label_for(player, &open->call, true), "unfinished",
                 open->start_ns, open->duration_ns);
    }
}

static void play_gaps(struct player *player, struct report *report)
{
    struct thread first = player->thread;
    if (!first.name)
        first = (struct thread){.program = report->program, .pid = report->pid, .rank = -1};
    first.name = "cprof";
    first.tid = first.pid;
    player->lane_count = 0;
    enter_thread(player, &first);
    LIST_EACH (const struct gap, gap, &report->gaps.entries) {
        struct label key = {.name = gap->kind, .kind = "gap", .instant = true};
        add_detail(&key, "subject", gap->subject);
        add_detail(&key, "detail", gap->detail);
        add_detail(&key, "count", names_format(&report->names, "%lu", gap->count));
        player->sink->on_event(player->sink, track_for(player, "gaps", 0),
                               intern_label(player, &key), 0, 0);
    }
}

struct report *timeline_play(const struct export_job *job, struct timeline_sink *sink)
{
    struct player player = {.job = job, .sink = sink};
    struct export_job playing = *job;
    playing.source.report.on_event = on_event;
    playing.source.report.event_context = &player;
    struct report *report = export_load(&playing, 0, 0);
    if (!report)
        return NULL;
    sink->names = &report->names;
    play_unfinished(&player, report);
    if (player.crowded_out)
        report_gap(report, "dropped-events", "overlapping tasks",
                   "a thread needed more tracks than an export has", player.crowded_out);
    if (report->timing == TIMING_SAMPLED)
        report_gap(report, "untimed-calls", "sampled timing",
                   "the timeline holds only the calls that were timed", 1);
    if (sink->wants_gaps)
        play_gaps(&player, report);
    if (sink->on_process)
        name_processes(&player);
    return report;
}

struct json_object *timeline_details_json(const struct label *label)
{
    struct json_object *object = json_object_new_object();
    for (const struct detail *detail = label->details; detail->key; detail++)
        json_object_object_add(object, detail->key, json_text(detail->value));
    return object;
}
