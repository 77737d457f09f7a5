#include "preload/profile/launches.h"

#include "preload/profile/clock.h"
#include "preload/profile/crowd.h"
#include "preload/profile/gap.h"
#include "preload/profile/intern.h"

enum { LATEST_TRIED = 16, MOST_TRIED = 4096, LONGEST_TEXT = 512 };

static void add_text(struct text *text, profile_ref ref)
{
    struct mapped_text mapped = mapping_text(ref, PATH_MAX);
    text_append(text, mapped.bytes, mapped.size);
}

/* Makes a launch reusable. If its program ran untraced, a gap takes its place. */
static NOINLINE void retire(struct profile_launch *launch, bool has_joined)
{
    uint32_t state = launch->state;
    if (state == LAUNCH_LEFT_OUT || (state == LAUNCH_STARTED && !has_joined && launch->pid)) {
        TEXT_LOCAL(path, LONGEST_TEXT);
        TEXT_LOCAL(why, LONGEST_TEXT / 4);
        add_text(&path, launch->path);
        add_text(&why, launch->obstacle);
        gap_note(GAP_UNTRACED_PROCESS, path.bytes, why.size ? why.bytes : LAUNCH_NEVER_JOINED);
    }
    launch->state = LAUNCH_SETTLED;
}

static struct profile_launch *add_entry(struct seat *seat)
{
    profile_ref ref =
        store_claim(&mapping_store, sizeof(struct profile_launch), PROFILE_REF_UNIT, STORE_DETAIL);
    if (!ref)
        return NULL;
    struct profile_launch *launch = mapping_at(ref);
    launch->state = LAUNCH_SETTLED;
    launch->seat = seat ? mapping_ref(seat) : 0;
    store_push(&mapping_store.header->launches, &launch->next, ref);
    if (seat)
        seat->object = ref;
    else
        crowd_count_entry();
    return launch;
}

struct profile_launch *launches_add(const struct profile_process *launcher, bool is_spawn,
                                    profile_ref path, const char *obstacle)
{
    uint64_t owner = crowd_has_formed() ? crowd_owner(launcher->pid, launcher->pid_namespace) : 0;
    struct seat *seat = owner ? crowd_take(SEAT_OF_LAUNCH, owner) : NULL;
    struct profile_launch *launch =
        seat && seat->object ? mapping_at(seat->object) : add_entry(seat);
    if (!launch) {
        gap_note_full();
        return NULL;
    }
    if (launch->state != LAUNCH_SETTLED)
        retire(launch, false);
    launch->pid = is_spawn ? 0 : launcher->pid;
    launch->path = path;
    launch->ticks = clock_now();
    launch->pid_namespace = launcher->pid_namespace;
    launch->obstacle = obstacle ? intern_string(obstacle, STORE_DETAIL) : 0;
    /* Pairs with a reader's acquire of the state: a launch that counts is whole. */
    __atomic_store_n(&launch->state, obstacle ? LAUNCH_LEFT_OUT : LAUNCH_STARTED, __ATOMIC_RELEASE);
    return launch;
}

static void settle(struct seat *seat, void *owner)
{
    if (seat->kind != SEAT_OF_LAUNCH || !seat->object || !crowd_hold(seat, *(uint64_t *)owner))
        return;
    retire(mapping_at(seat->object), true);
    crowd_free(seat);
}

static void find_program(struct seat *seat, void *found)
{
    *(bool *)found |= seat->kind != SEAT_OF_LAUNCH;
}

/* Just as the run becomes crowded, a program may still get an entry without a seat. Any number of
 * others may have come since the launch. */
static bool has_new_entry(int32_t pid, uint64_t launch_ticks)
{
    /* Pairs with the release in store_push(). */
    profile_ref ref = __atomic_load_n(&mapping_store.header->processes, __ATOMIC_ACQUIRE);
    for (int tries = 0, earlier = 0; ref && tries < MOST_TRIED && earlier < LATEST_TRIED; tries++) {
        const struct profile_process *entry = mapping_at(ref);
        if (entry->pid == pid)
            return true;
        earlier += entry->start_ticks <= launch_ticks;
        ref = entry->next;
    }
    return false;
}

void launches_note_spawned(struct profile_launch *launch, int32_t pid)
{
    uint64_t launch_ticks = launch->ticks;
    launch->ticks = clock_now();
    SIGNAL_FENCE();
    launch->pid = pid;
    uint64_t owner = crowd_owner(pid, launch->pid_namespace);
    if (!launch->seat)
        return;
    struct seat *seat = mapping_at(launch->seat);
    /* The child may have joined before its pid was known: see crowd_visit(). */
    __atomic_store_n(&seat->owner, owner, __ATOMIC_SEQ_CST);
    bool has_joined = false;
    crowd_visit(owner, find_program, &has_joined);
    if (owner && (has_joined || has_new_entry(pid, launch_ticks)))
        settle(seat, &owner);
}

void launches_note_failed(struct profile_launch *launch)
{
    launch->state = LAUNCH_SETTLED;
    if (launch->seat)
        crowd_free(mapping_at(launch->seat));
}

void launches_note_joined(const struct profile_process *entry)
{
    uint64_t owner = crowd_owner(entry->pid, entry->pid_namespace);
    if (crowd_has_formed())
        crowd_visit(owner, settle, &owner);
}

const struct profile_launch *launches_recent(int32_t pid)
{
    /* Pairs with the release in store_push(). */
    profile_ref ref = __atomic_load_n(&mapping_store.header->launches, __ATOMIC_ACQUIRE);
    for (int tries = 0; ref && tries < LATEST_TRIED; tries++) {
        const struct profile_launch *launch = mapping_at(ref);
        if (launch->pid == pid && !launch->seat && launch->state != LAUNCH_SETTLED)
            return launch;
        ref = launch->next;
    }
    return NULL;
}

static void find_launch(struct seat *seat, void *found)
{
    const struct profile_launch *launch = mapping_at(SHARED(seat->object));
    if (seat->kind == SEAT_OF_LAUNCH && seat->object && launch->state != LAUNCH_SETTLED)
        *(const struct profile_launch **)found = launch;
}

const struct profile_launch *launches_seated(int32_t pid, uint32_t pid_namespace)
{
    const struct profile_launch *launch = NULL;
    crowd_visit(crowd_owner(pid, pid_namespace), find_launch, &launch);
    return launch && launch->pid == pid ? launch : NULL;
}
