#include "common/store/window.h"

#include <errno.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "common/base/amounts.h"
#include "common/base/kernel.h"

/* A window's size is on one ladder, or all that there is: whole steps of a megabyte, and of a
 * sixteenth to an eighth once that is more. */
enum { LEAST_STEP_BYTES = 1 << 20, STEPS_TO_DOUBLE = 8, AHEAD_BYTES = 128 << 10 };

/* The step that leads to `bytes` or past it. */
static uint64_t step_below(uint64_t bytes)
{
    uint64_t power = (uint64_t)1 << (63 - __builtin_clzll((bytes - 1) | 1));
    return power / STEPS_TO_DOUBLE > LEAST_STEP_BYTES ? power / STEPS_TO_DOUBLE : LEAST_STEP_BYTES;
}

static uint64_t rounded_up(uint64_t bytes)
{
    return (bytes + step_below(bytes) - 1) & -step_below(bytes);
}

static uint64_t size_below(uint64_t bytes)
{
    return (bytes - 1) & -step_below(bytes);
}

uint64_t window_address_share(void)
{
    enum { SHARE = 256, SHARE_OF_SMALL_LIMIT = 16, USEFUL_BYTES = 1 << 20 };
    uint64_t limit = store_resource_limit(RLIMIT_AS);
    return limit / SHARE > USEFUL_BYTES
               ? store_pages_within(limit, limit / SHARE)
               : store_pages_within(USEFUL_BYTES, limit / SHARE_OF_SMALL_LIMIT);
}

void window_advise(const struct store *store)
{
    /* Reading ahead would fill the page cache with the file's holes. */
    KERNEL(madvise, store->header, store->mapped_bytes, MADV_RANDOM);
    /* The kernel dumps a shared mapping whole once its file has no name. */
    KERNEL(madvise, store->header, store->mapped_bytes, MADV_DONTDUMP);
}

static long map_at(uintptr_t place, uint64_t bytes, long fd)
{
    int flags = MAP_SHARED | (fd < 0 ? MAP_ANONYMOUS | MAP_NORESERVE : 0);
    return KERNEL(mmap, place, bytes, PROT_READ | PROT_WRITE, flags, fd, 0);
}

/* Maps the first `part` of `bytes`, at the store's place or not at all: elsewhere it would have no
 * room to grow. */
static bool map_part(struct store *store, long fd, uint64_t bytes, uint64_t part)
{
    /* Memory with no file can never grow past its first mapping, so that is cut afterwards. */
    uint64_t first = fd < 0 ? bytes : part;
    long address = map_at(store->place, first, fd);
    if (kernel_failed(address))
        return false;
    uint64_t kept = (uintptr_t)address == store->place ? part : 0;
    if (kept < first)
        KERNEL(munmap, address + kept, first - kept);
    return kept;
}

/* Takes less until there is room. EAGAIN is the limit on locked memory, after mlockall(). */
static long map_whole(long fd, uint64_t *bytes)
{
    long address = -ENOMEM;
    for (; *bytes >= STORE_LEAST_BYTES; *bytes = store_pages_within(*bytes, *bytes / 4))
        if ((address = map_at(0, *bytes, fd)) != -ENOMEM && address != -EAGAIN)
            break;
    return address;
}

long window_open(struct store *store, long fd, uint64_t bytes, uint64_t used)
{
    bytes = store_pages_within(bytes, window_address_share());
    uint64_t part = rounded_up(least_of(used, bytes) + AHEAD_BYTES);
    bool grows = store->place && part < bytes && map_part(store, fd, bytes, part);
    long address = grows ? (long)store->place : map_whole(fd, &bytes);
    if (kernel_failed(address))
        return address;
    store->header = (struct profile_header *)address;
    store->limit_bytes = bytes;
    store->mapped_bytes = grows ? part : bytes;
    store->commit_pause = 0;
    window_advise(store);
    return 0;
}

void window_close(struct store *store)
{
    KERNEL(munmap, store->header, store->mapped_bytes);
    store->header = NULL;
}

void window_limit(struct store *store, uint64_t bytes)
{
    uint64_t seen = __atomic_load_n(&store->limit_bytes, __ATOMIC_RELAXED);
    while (bytes < seen && !__atomic_compare_exchange_n(&store->limit_bytes, &seen, bytes, true,
                                                        __ATOMIC_SEQ_CST, __ATOMIC_RELAXED)) {
    }
}

/* The offset of the last page of the first `mapped` bytes. Growth starts from that page alone, as
 * mremap takes one mapping, and advice or locks can split what lies before it. */
static uint64_t last_page(uint64_t mapped)
{
    return (mapped - 1) & -getauxval(AT_PAGESZ);
}

/* Not on the last page: other advice would split it from what a thread has just grown it by, and
 * has_grown() would take that for somebody else's. */
void window_allow_read_ahead(const struct store *store, bool allows)
{
    uint64_t mapped = __atomic_load_n(&store->mapped_bytes, __ATOMIC_RELAXED);
    KERNEL(madvise, store->header, last_page(mapped), allows ? MADV_NORMAL : MADV_RANDOM);
}

/* Asks that the mapping, which is taken to end at `from`, end at `to`. */
static long resize(const struct store *store, uint64_t mapped, uint64_t from, uint64_t to)
{
    uint64_t last = last_page(mapped);
    return KERNEL(mremap, (char *)store->header + last, from - last, to - last, 0);
}

/* If the program has locked that page, all growth would be read in and locked too. Filters often
 * forbid munlock, so madvise is asked first: it refuses a locked page, and a shared one keeps its
 * contents. */
static void unlock_last_page(const struct store *store, uint64_t mapped)
{
    char *page = (char *)store->header + last_page(mapped);
    if (KERNEL(madvise, page, 1, MADV_DONTNEED) == -EINVAL)
        KERNEL(munlock, page, 1);
}

/* Whether another thread has grown the mapping to `bytes`, and not yet said so. In a forked child
 * it never will.
 *
 * mremap serves as the question. Asked to grow past this library it always fails, and its error
 * tells whether the old range is one mapping: EFAULT if it is not. The second call gives a range
 * that surely is not, to make sure that this kernel answers so. */
static bool has_grown(const struct store *store, uint64_t mapped, uint64_t bytes)
{
    uint64_t library = (uintptr_t)has_grown - (uintptr_t)store->header;
    long answer = resize(store, mapped, bytes, 2 * library);
    return (answer == -ENOMEM || answer == -EAGAIN) &&
           resize(store, mapped, library, 2 * library) == -EFAULT;
}

/* Raises mapped_bytes, unless another thread has changed it. */
static void announce(struct store *store, uint64_t from, uint64_t to)
{
    __atomic_compare_exchange_n(&store->mapped_bytes, &from, to, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_RELAXED);
}

/* Tries once to grow from `mapped` to `wanted`. Failing that, the limit comes down by a size,
 * unless another thread has changed the mapping meanwhile. */
static void grow(struct store *store, uint64_t mapped, uint64_t wanted, uint64_t limit)
{
    uint64_t next_size = least_of(rounded_up(mapped + 1), limit);
    unlock_last_page(store, mapped);
    if (!kernel_failed(resize(store, mapped, mapped, wanted)))
        announce(store, mapped, wanted);
    else if (has_grown(store, mapped, next_size))
        announce(store, mapped, next_size);
    else if (__atomic_load_n(&store->mapped_bytes, __ATOMIC_SEQ_CST) == mapped)
        window_limit(store, wanted > next_size ? size_below(wanted) : mapped);
}

__attribute__((noinline, cold)) bool window_reach(struct store *store, uint64_t bytes)
{
    for (;;) {
        /* The size is read before the limit, since vacate_beyond() in preload/runtime/reserve.c
         * lowers them the other way round. */
        uint64_t mapped = __atomic_load_n(&store->mapped_bytes, __ATOMIC_SEQ_CST);
        if (bytes <= mapped)
            return true;
        /* Another process may have limited our address space since we last asked. */
        if (bytes <= __atomic_load_n(&store->limit_bytes, __ATOMIC_RELAXED))
            window_limit(store, mapped + excess_of(window_address_share(), mapped));
        uint64_t limit = __atomic_load_n(&store->limit_bytes, __ATOMIC_SEQ_CST);
        if (bytes > limit)
            return false;
        grow(store, mapped, least_of(rounded_up(bytes), limit), limit);
    }
}

/* Each failure lowers the limit, so this ends. */
static void reach_towards(struct store *store, uint64_t bytes)
{
    while (!window_reach(store,
                         least_of(bytes, __atomic_load_n(&store->limit_bytes, __ATOMIC_RELAXED)))) {
    }
}

void window_reach_used(struct store *store)
{
    uint64_t used = __atomic_load_n(&store->header->used_bytes, __ATOMIC_RELAXED);
    reach_towards(store, used + STORE_TAIL_BYTES);
}

void window_reach_all(struct store *store)
{
    reach_towards(store, UINT64_MAX);
}
