#include "preload/budget/budget.h"

#include <time.h>

#include "common/base/nanoseconds.h"
#include "common/format/cost.h"
#include "preload/budget/savings.h"
#include "preload/profile/clock.h"
#include "preload/profile/gate.h"
#include "preload/profile/mapping.h"
#include "preload/profile/op.h"
#include "preload/profile/process.h"
#include "preload/profile/run_settings.h"
#include "preload/python/interpreter.h"
#include "preload/sys/arena.h"
#include "preload/sys/side_stack.h"

enum {
    /* A program may spend this much before it has earned it, so that a busy start costs it no
     * detail. A run may have many programs, so the later ones get less. */
    FIRST_ADVANCE_NS = 500000,
    ADVANCE_NS = 100000,
    STEP_NS = 30000, /* what may be spent while a saving shows whether it is enough */
    LEAST_EXCESS_NS = 5000,
    SHORTFALL_NS = 5000000, /* a debt that is worth telling of */
    CREDIT_SECONDS = 10,    /* a quiet hour must not pay for a burst */
    MOST_OPS = 1 << 17,
    CALLS_BETWEEN_CHARGES = 1024,
};

struct account {
    uint32_t excess_ns; /* what it has cost of late, beyond the share of its own time */
    uint8_t saving;     /* enum saving_kind */
    bool has_followed;  /* the run's list has been searched for it */
};

bool budget_spares_names;
static struct account *accounts, names;
static void (*observer)(uint32_t id);
static int64_t unreviewed_ns; /* charges, less what may be spent before the next review */
static int32_t reviewer;      /* a pid, so that a forked child finds it free */

/* The reviewer's. */
static struct books {
    int32_t pid;
    uint64_t cpu_ns;
    int64_t credit_ns, allowed_ns;
} books;

static struct account *account_of(uint32_t id)
{
    struct account *all = arena_once(&accounts, MOST_OPS * sizeof *all);
    return all && id < MOST_OPS ? &all[id] : NULL;
}

enum saving_kind budget_saving(uint32_t id)
{
    const struct account *all = arena_peek(&accounts);
    return all && id < MOST_OPS ? __atomic_load_n(&all[id].saving, __ATOMIC_RELAXED) : SAVING_NONE;
}

/* What enters the kernel or waits is always timed and counted. An annotation stays counted, as its
 * door has no switch. */
static enum saving_kind next_saving(uint32_t id)
{
    struct op op;
    enum saving_kind now = budget_saving(id);
    if (now == SAVING_COUNTING || !op_describe(id, &op) || op.flags & (OP_IDLE | OP_KERNEL_IO))
        return SAVING_NONE;
    if (op.op_class == OP_FUNCTION || op.flags & OP_NEVER_BLOCKS)
        return now == SAVING_NONE ? SAVING_TIMING : SAVING_COUNTING;
    if (op.op_class != OP_CATALOG)
        return op.op_class == OP_SCOPE && now == SAVING_NONE ? SAVING_TIMING : SAVING_NONE;
    /* A sample of these would miss the few that fill a buffer, and take most of the time. */
    const struct catalog_row *row = &catalog_rows[id];
    bool is_buffered = row->group == GROUP_STDIO || row->result == RETURNS_ENTRY ||
                       catalog_argument(row, ARG_STREAM) >= 0;
    return is_buffered && !row->effect ? SAVING_COUNTING : SAVING_NONE;
}

static void save(uint32_t id, enum saving_kind kind)
{
    __atomic_store_n(&accounts[id].saving, kind, __ATOMIC_SEQ_CST);
    if (kind != SAVING_COUNTING)
        return;
    if (observer)
        observer(id);
    for (unsigned symbol = 0; id < CATALOG_COUNT && symbol < CATALOG_COUNT; symbol++)
        if (catalog_rows[symbol].base == id)
            gate_set_mode(symbol, GATE_UNSET);
}

static void follow_run(uint32_t id)
{
    profile_ref op = op_ref(id);
    accounts[id].has_followed = true;
    if (savings_include(SAVING_COUNTING, op))
        accounts[id].saving = SAVING_COUNTING;
    else if (!accounts[id].saving && savings_include(SAVING_TIMING, op))
        accounts[id].saving = SAVING_TIMING;
    if (!budget_spares_names && savings_include(SAVING_NAMES, 0))
        budget_spares_names = true;
}

bool budget_stops_counting(uint32_t id)
{
    struct account *account = run_settings.budget ? account_of(id) : NULL;
    if (account && !account->has_followed)
        ON_SIDE_STACK(follow_run, id);
    return budget_saving(id) == SAVING_COUNTING;
}

void budget_observe(void (*stop)(uint32_t id))
{
    observer = stop;
}

/* Takes the next step with the dearest account, and with those near it. False if there is none. */
static bool economise(void)
{
    uint32_t count = op_count() < MOST_OPS ? op_count() : MOST_OPS;
    uint32_t most_ns = budget_spares_names ? 0 : names.excess_ns;
    for (uint32_t id = 0; id < count; id++)
        if (accounts[id].excess_ns > most_ns && next_saving(id))
            most_ns = accounts[id].excess_ns;
    if (most_ns < LEAST_EXCESS_NS)
        return false;
    if (!budget_spares_names && names.excess_ns > most_ns / 3)
        budget_spares_names = savings_add(SAVING_NAMES, 0);
    names.excess_ns /= 2;
    for (uint32_t id = 0; id < count; id++) {
        enum saving_kind kind =
            accounts[id].excess_ns > most_ns / 3 ? next_saving(id) : SAVING_NONE;
        if (kind && savings_add(kind, op_ref(id)))
            save(id, kind);
        if (accounts[id].excess_ns)
            accounts[id].excess_ns /= kind ? 4 : 2;
    }
    return true;
}

/* Half is kept back for what is not charged: CPU samples, the start, the table, the wrappers of
 * calls that are no longer counted, and the cache misses of a rare call. */
static int64_t earned_ns(uint64_t cpu_ns)
{
    return (int64_t)(cpu_ns / 1000 * run_settings.budget / (BUDGET_WHOLE / 1000) / 2);
}

static void review(int32_t pid)
{
    if (books.pid != pid) {
        books =
            (struct books){pid, .credit_ns = process_is_first() ? FIRST_ADVANCE_NS : ADVANCE_NS};
        savings_note_budget();
    }
    int64_t spent_ns = __atomic_exchange_n(&unreviewed_ns, 0, __ATOMIC_RELAXED) + books.allowed_ns;
    uint64_t cpu_ns = nanoseconds_from_kernel(CLOCK_PROCESS_CPUTIME_ID)
                          ?: clock_to_ns(clock_now() - process_self->start_ticks);
    /* The time that tracing took earns nothing. */
    uint64_t since_ns = books.cpu_ns + (uint64_t)spent_ns;
    books.credit_ns += earned_ns(cpu_ns > since_ns ? cpu_ns - since_ns : 0) - spent_ns;
    books.cpu_ns = cpu_ns;
    int64_t most_ns = earned_ns(CREDIT_SECONDS * 1000000000UL) + FIRST_ADVANCE_NS;
    books.credit_ns = books.credit_ns < most_ns ? books.credit_ns : most_ns;
    if (books.credit_ns < 0 && economise()) {
        books.credit_ns = STEP_NS;
    } else if (books.credit_ns < -SHORTFALL_NS) {
        savings_add(SAVING_SPENT, 0);
        books.credit_ns = -SHORTFALL_NS;
    }
    /* In a debt that nothing can be done about, a review would only add to it. */
    books.allowed_ns = (books.credit_ns < 0 ? -books.credit_ns / 8 : books.credit_ns) + STEP_NS;
    __atomic_fetch_sub(&unreviewed_ns, books.allowed_ns, __ATOMIC_RELAXED);
}

static void charge(struct account *account, uint64_t cost, uint64_t own_ticks)
{
    uint64_t cost_ns = clock_to_ns(cost_ticks(mapping_store.header, cost));
    uint64_t own_ns = clock_to_ns(own_ticks) * run_settings.budget / BUDGET_WHOLE;
    uint64_t excess_ns = account->excess_ns + cost_ns;
    excess_ns = excess_ns > own_ns ? excess_ns - own_ns : 0;
    account->excess_ns = excess_ns < UINT32_MAX ? (uint32_t)excess_ns : UINT32_MAX;
    int32_t pid = process_pid ?: -1;
    /* The acquire and the release pair with each other, and hand the books over. */
    if (__atomic_add_fetch(&unreviewed_ns, (int64_t)cost_ns, __ATOMIC_RELAXED) < 0 ||
        __atomic_exchange_n(&reviewer, pid, __ATOMIC_ACQUIRE) == pid)
        return;
    ON_SIDE_STACK(review, pid);
    __atomic_store_n(&reviewer, 0, __ATOMIC_RELEASE);
}

void budget_charge(uint32_t id, const struct profile_op *op, const struct profile_record *record,
                   const struct profile_record *result, uint32_t weight)
{
    struct account *account = account_of(id);
    uint64_t calls = SHARED(result->calls);
    if (!account || !calls)
        return;
    uint64_t each = cost_of_call(record, op->op_class, op->flags, python_running);
    bool ends_batch = result->quick_count && calls % CALLS_BETWEEN_CHARGES == 0;
    uint64_t batch = ends_batch ? CALLS_BETWEEN_CHARGES : weight ?: 1;
    uint64_t cost = COST_SLOW_END + batch * (weight > 1 ? each - COST_CLOCK : each);
    if (calls == 1 && cost_is_of_file(record, op->flags))
        charge(&names, COST_FILE, 0);
    else if (calls == 1)
        cost += cost_of_record(record, op->flags);
    /* The mean of a call that never blocks says more about preemption than about the call. */
    charge(account, cost, op->flags & OP_NEVER_BLOCKS ? 0 : result->total_ticks / calls * batch);
}
