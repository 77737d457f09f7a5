#include "preload/budget/budget.h"

#include <time.h>

#include "common/base/amounts.h"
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
    FIRST_ADVANCE_NS = 300000,
    ADVANCE_NS = 100000,
    STEP_NS = 30000, /* what may be spent while a saving shows whether it is enough */
    LEAST_EXCESS_NS = 5000,
    SHORTFALL_NS = 5000000, /* a debt that is worth telling of */
    CREDIT_SECONDS = 10,    /* a quiet hour must not pay for a burst */
    MOST_OPS = 1 << 17,
    CALLS_BETWEEN_CHARGES = 1024,
    FIRST_BYPASS_SAMPLE = 8,
};

struct account {
    uint32_t excess_ns; /* what it has cost of late, beyond the share of its own time */
    uint8_t saving;     /* enum saving_kind */
    bool has_followed;  /* the run's list has been searched for it */
    uint8_t chosen;     /* the step that the present review takes with it */
};

bool budget_is_tight, budget_spares_names;
static struct account catalog_accounts[CATALOG_COUNT], *other_accounts, names;
static struct budget_doors doors;
static bool has_stopped_counting;
static int64_t unreviewed_ns; /* charges, less what may be spent before the next review */
static int32_t reviewer;      /* a pid, so that a forked child finds it free */

/* The reviewer's. */
static struct books {
    int32_t pid;
    uint64_t cpu_ns;
    int64_t credit_ns, allowed_ns;
    int64_t owed_ns; /* for the start and the table; half of what it earns goes on that */
} books;

static struct account *known_account(uint32_t id)
{
    if (id < CATALOG_COUNT)
        return &catalog_accounts[id];
    struct account *others = arena_peek(&other_accounts);
    return others && id < MOST_OPS ? &others[id - CATALOG_COUNT] : NULL;
}

static struct account *account_of(uint32_t id)
{
    if (id >= CATALOG_COUNT)
        arena_once(&other_accounts, MOST_OPS * sizeof *other_accounts);
    return known_account(id);
}

enum saving_kind budget_saving(uint32_t id)
{
    const struct account *account = known_account(id);
    return account ? __atomic_load_n(&account->saving, __ATOMIC_RELAXED) : SAVING_NONE;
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

static void save(struct account *account, enum saving_kind kind)
{
    __atomic_store_n(&account->saving, kind, __ATOMIC_SEQ_CST);
    budget_is_tight = true;
    has_stopped_counting |= kind == SAVING_COUNTING;
}

static void follow_run(struct account *account, uint32_t id)
{
    profile_ref op = op_ref(id);
    account->has_followed = true;
    if (savings_include(SAVING_COUNTING, op))
        save(account, SAVING_COUNTING);
    else if (!account->saving && savings_include(SAVING_TIMING, op))
        save(account, SAVING_TIMING);
    if (!budget_spares_names && savings_include(SAVING_NAMES, 0))
        budget_is_tight = budget_spares_names = true;
}

bool budget_stops_counting(uint32_t id)
{
    struct account *account = run_settings.budget ? account_of(id) : NULL;
    if (account && !account->has_followed)
        ON_SIDE_STACK(follow_run, account, id);
    return budget_saving(id) == SAVING_COUNTING;
}

void budget_observe(struct budget_doors new_doors)
{
    doors = new_doors;
}

/* An unlock takes its steps with what takes the lock. Were it to go first, each hold would have to
 * be ended on the general path. */
static bool undoes(uint32_t unlock, uint32_t lock)
{
    return catalog_rows[unlock].effect == DOES_UNLOCK && catalog_rows[lock].flags & OP_ACQUIRES &&
           catalog_rows[unlock].arguments[0] == catalog_rows[lock].arguments[0];
}

static bool waits_for_its_lock(uint32_t id)
{
    if (id >= CATALOG_COUNT || catalog_rows[id].effect != DOES_UNLOCK)
        return false;
    for (uint32_t lock = 0; lock < CATALOG_COUNT; lock++)
        if (catalog_accounts[lock].excess_ns && undoes(id, lock) && next_saving(lock))
            return true;
    return false;
}

static void choose_unlocks(uint32_t lock, enum saving_kind kind)
{
    for (uint32_t id = 0; id < CATALOG_COUNT; id++) {
        struct account *account = &catalog_accounts[id];
        if (account->has_followed && undoes(id, lock) && next_saving(id) &&
            account->saving < kind && account->chosen < kind)
            account->chosen = kind;
    }
}

/* What an op has cost of late, or 0 if nothing can be done about that. */
static uint32_t avoidable_ns(uint32_t id)
{
    const struct account *account = known_account(id);
    return account && account->excess_ns && next_saving(id) && !waits_for_its_lock(id)
               ? account->excess_ns
               : 0;
}

/* Takes the chosen step. Returns whether the op is no longer counted because of it. */
static bool take_step(struct account *account, uint32_t id)
{
    if (account->excess_ns)
        account->excess_ns /= account->chosen ? 4 : 2;
    if (!account->chosen || !savings_add(account->chosen, op_ref(id)))
        return false;
    save(account, account->chosen);
    return account->saving == SAVING_COUNTING;
}

static void close_doors(uint32_t id)
{
    if (id >= CATALOG_COUNT && doors.reconsider)
        doors.reconsider(id);
    for (unsigned symbol = 0; id < CATALOG_COUNT && symbol < CATALOG_COUNT; symbol++)
        if (catalog_rows[symbol].base == id)
            gate_set_mode(symbol, GATE_UNSET);
}

static void take_steps(uint32_t count)
{
    bool stops_any = false;
    struct account *account;
    for (uint32_t id = 0; id < count && (account = known_account(id)); id++)
        stops_any |= take_step(account, id);
    if (stops_any && doors.bypass)
        doors.bypass(false);
    for (uint32_t id = 0; id < count && (account = known_account(id)); id++) {
        if (!account->chosen)
            continue;
        account->chosen = SAVING_NONE;
        if (account->saving == SAVING_COUNTING)
            close_doors(id);
    }
}

/* Takes the next step with the dearest account, and with those near it. False if there is none. */
static bool economise(void)
{
    uint32_t count = least_of(op_count(), MOST_OPS);
    uint32_t most_ns = budget_spares_names ? 0 : names.excess_ns;
    for (uint32_t id = 0; id < count; id++)
        if (avoidable_ns(id) > most_ns)
            most_ns = avoidable_ns(id);
    if (most_ns < LEAST_EXCESS_NS)
        return false;
    if (!budget_spares_names && names.excess_ns > most_ns / 3 && savings_add(SAVING_NAMES, 0))
        budget_is_tight = budget_spares_names = true;
    names.excess_ns /= 2;
    for (uint32_t id = 0; id < count; id++) {
        if (avoidable_ns(id) <= most_ns / 3)
            continue;
        known_account(id)->chosen = next_saving(id);
        if (id < CATALOG_COUNT && catalog_rows[id].flags & OP_ACQUIRES)
            choose_unlocks(id, next_saving(id));
    }
    take_steps(count);
    return true;
}

/* Half is kept back for what is not charged: CPU samples, the wrappers of calls that are no longer
 * counted, and the cache misses of a rare call. */
static int64_t earned_ns(uint64_t cpu_ns)
{
    return (int64_t)(cpu_ns / 1000 * run_settings.budget / (BUDGET_WHOLE / 1000) / 2);
}

static void open_books(int32_t pid)
{
    /* The first process also makes the profile and the table, which cost as much as its start. */
    uint64_t cost = process_is_first()     ? 2 * COST_PROGRAM
                    : process_self->forked ? COST_FORK
                                           : COST_PROGRAM;
    books = (struct books){pid, .credit_ns = process_is_first() ? FIRST_ADVANCE_NS : ADVANCE_NS,
                           .owed_ns = (int64_t)clock_to_ns(cost_ticks(mapping_store.header, cost))};
    savings_note_budget();
}

static void earn(uint64_t cpu_ns)
{
    int64_t ns = earned_ns(cpu_ns);
    int64_t repaid_ns = ns / 2 < books.owed_ns ? ns / 2 : books.owed_ns;
    books.owed_ns -= repaid_ns;
    books.credit_ns += ns - repaid_ns;
}

static void review(int32_t pid)
{
    if (books.pid != pid)
        open_books(pid);
    int64_t spent_ns = __atomic_exchange_n(&unreviewed_ns, 0, __ATOMIC_RELAXED) + books.allowed_ns;
    uint64_t cpu_ns = nanoseconds_from_kernel(CLOCK_PROCESS_CPUTIME_ID)
                          ?: clock_to_ns(clock_now() - process_self->start_ticks);
    /* The time that tracing took earns nothing. */
    earn(excess_of(cpu_ns, books.cpu_ns + (uint64_t)spent_ns));
    books.credit_ns -= spent_ns;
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

/* The acquire and the release pair with each other, and hand the books over. */
static bool take_books(int32_t pid)
{
    return __atomic_exchange_n(&reviewer, pid, __ATOMIC_ACQUIRE) != pid;
}

static void give_books_back(void)
{
    __atomic_store_n(&reviewer, 0, __ATOMIC_RELEASE);
}

/* A search for slots would not pay in a short process that only follows the run, and each finds
 * only those that the loader has bound by then. So it is repeated whenever the age has grown
 * fourfold. */
void budget_note_sample(void)
{
    static uint32_t samples, due = FIRST_BYPASS_SAMPLE;
    if (__atomic_add_fetch(&samples, 1, __ATOMIC_RELAXED) < SHARED(due) || !has_stopped_counting ||
        !doors.bypass || !take_books(process_pid ?: -1))
        return;
    due = (uint32_t)least_of(SHARED(samples) * 4UL, UINT32_MAX);
    doors.bypass(true);
    give_books_back();
}

static void charge(struct account *account, uint64_t cost, uint64_t own_ticks)
{
    uint64_t cost_ns = clock_to_ns(cost_ticks(mapping_store.header, cost));
    uint64_t own_ns = clock_to_ns(own_ticks) * run_settings.budget / BUDGET_WHOLE;
    uint64_t excess_ns = account->excess_ns + cost_ns;
    excess_ns = excess_ns > own_ns ? excess_ns - own_ns : 0;
    account->excess_ns = excess_ns < UINT32_MAX ? (uint32_t)excess_ns : UINT32_MAX;
    int32_t pid = process_pid ?: -1;
    if (__atomic_add_fetch(&unreviewed_ns, (int64_t)cost_ns, __ATOMIC_RELAXED) < 0 ||
        !take_books(pid))
        return;
    ON_SIDE_STACK(review, pid);
    give_books_back();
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
    uint64_t cost = COST_SLOW_END + batch * (weight > 1 ? cost_untimed(each, record) : each);
    cost += batch * cost_of_cold(mapping_store.header, result, op->op_class, op->flags);
    if (calls == 1 && cost_is_of_file(record, op->flags))
        charge(&names, COST_FILE, 0);
    else if (calls == 1)
        cost += cost_of_record(record, op->flags);
    /* The mean of a call that never blocks says more about preemption than about the call. */
    charge(account, cost, op->flags & OP_NEVER_BLOCKS ? 0 : result->total_ticks / calls * batch);
}
