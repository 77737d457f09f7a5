/* Threads share these tables without a lock: a race costs one wait its name, or gives it a
 * neighbour's. */
#include "preload/wrap/names/peers.h"

#include <limits.h>
#include <sys/epoll.h>
#include <sys/select.h>

#include "preload/sys/compiler.h"
#include "preload/thread/readable.h"
#include "preload/wrap/names/descriptors.h"
#include "preload/wrap/names/recheck_budget.h"

enum { CONNECTION_SLOTS = 128, EPOLL_SLOTS = 32, CROWDED = PEERS_MOST_WATCHED + 1 };

struct watched {
    unsigned count; /* stops at CROWDED */
    int descriptors[PEERS_MOST_WATCHED];
};

/* By descriptor, the name that its connect gave it. */
static profile_ref connections[CONNECTION_SLOTS];

/* An epoll that has once been crowded stays so. */
static struct epoll {
    int number; /* its descriptor plus one */
    struct watched watched;
} epolls[EPOLL_SLOTS];

static void add(struct watched *watched, int descriptor)
{
    unsigned count = __atomic_load_n(&watched->count, __ATOMIC_RELAXED);
    if (count >= CROWDED)
        return;
    for (unsigned i = 0; i < count; i++)
        if (watched->descriptors[i] == descriptor)
            return;
    if (count < PEERS_MOST_WATCHED)
        watched->descriptors[count] = descriptor;
    watched->count = count + 1;
}

static bool is_connection(int descriptor)
{
    profile_ref name = connections[(unsigned)descriptor % CONNECTION_SLOTS];
    return name && name == name_ref(descriptors_peek(descriptor));
}

static bool only_wakes(int descriptor)
{
    file_name name = descriptors_name(descriptor);
    return !name || name_has_prefix(name, "anon_inode:") || name_has_prefix(name, "pipe") ||
           name_has_prefix(name, "unix:pair");
}

static NOINLINE file_name peer_among(const struct watched *watched)
{
    unsigned count = __atomic_load_n(&watched->count, __ATOMIC_RELAXED), peer = 0;
    if (count == 1)
        return descriptors_name(watched->descriptors[0]);
    if (count >= CROWDED)
        return 0;
    while (peer < count && !is_connection(watched->descriptors[peer]))
        peer++;
    if (peer == count)
        return 0;
    for (unsigned i = 0; i < count; i++)
        if (i != peer && !only_wakes(watched->descriptors[i]))
            return 0;
    return descriptors_name(watched->descriptors[peer]);
}

file_name peers_of_poll(const struct pollfd *polled, unsigned long count, bool accepted)
{
    if (!count || count > PEERS_MOST_WATCHED)
        return 0;
    if (!accepted) {
        readable_doubt();
        if (!readable_bytes(polled, count * sizeof *polled))
            return 0;
    }
    struct watched watched = {0};
    for (unsigned i = 0; i < count; i++)
        if (polled[i].fd >= 0)
            add(&watched, polled[i].fd);
    return peer_among(&watched);
}

static bool add_set(struct watched *watched, const unsigned long *set, unsigned limit)
{
    unsigned words = (limit + LONG_BIT - 1) / LONG_BIT;
    if (!readable_bytes(set, words * sizeof *set))
        return false;
    for (unsigned word = 0; word < words; word++)
        for (unsigned long bits = set[word]; bits && watched->count < CROWDED; bits &= bits - 1) {
            unsigned descriptor = word * LONG_BIT + (unsigned)__builtin_ctzl(bits);
            if (descriptor < limit)
                add(watched, (int)descriptor);
        }
    return true;
}

file_name peers_of_select(int limit, const long sets[3])
{
    /* Reading the sets takes a system call, which a busy event loop is spared. */
    static THREAD_LOCAL bool was_crowded;
    if (limit <= 0 || limit > FD_SETSIZE || (was_crowded && !recheck_budget_take()))
        return 0;
    struct watched watched = {0};
    readable_doubt();
    for (int i = 0; i < 3; i++)
        if (sets[i] && !add_set(&watched, (const unsigned long *)sets[i], (unsigned)limit))
            return 0;
    was_crowded = watched.count == CROWDED;
    return peer_among(&watched);
}

static struct epoll *slot_of(int epoll)
{
    return &epolls[(unsigned)epoll % EPOLL_SLOTS];
}

file_name peers_of_epoll(int epoll)
{
    const struct epoll *slot = slot_of(epoll);
    return slot->watched.count < CROWDED && slot->number == epoll + 1L ? peer_among(&slot->watched)
                                                                       : 0;
}

void peers_note_connect(int descriptor, file_name name)
{
    connections[(unsigned)descriptor % CONNECTION_SLOTS] = name_ref(name);
}

void peers_note_new_epoll(int epoll)
{
    *slot_of(epoll) = (struct epoll){.number = epoll + 1};
}

void peers_note_epoll_change(int epoll, int operation, int descriptor)
{
    struct epoll *slot = slot_of(epoll);
    if (slot->watched.count >= CROWDED || slot->number != epoll + 1 || operation == EPOLL_CTL_MOD)
        return;
    /* Closing a descriptor takes it out too. */
    struct watched old = slot->watched, kept = {0};
    for (unsigned i = 0; i < old.count && i < PEERS_MOST_WATCHED; i++)
        if (old.descriptors[i] != descriptor && descriptors_name(old.descriptors[i]))
            add(&kept, old.descriptors[i]);
    if (operation == EPOLL_CTL_ADD)
        add(&kept, descriptor);
    slot->watched = kept;
}
