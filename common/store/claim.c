/* Handing out space in the profile, and committing it ahead so that no store can raise SIGBUS. */
#include "common/store/store.h"

#include <errno.h>
#include <linux/futex.h>
#include <linux/mman.h>

#include "common/base/kernel.h"
#include "common/store/room.h"
#include "common/store/staging.h"
#include "common/store/window.h"

enum {
    LEAST_RESERVE_BYTES = 8 << 10,
    MOST_RESERVE_BYTES = 1 << 20,
    MOST_HEADROOM_BYTES = 1 << 20, /* whatever the header says */
    CLAIMS_BETWEEN_RETRIES = 4096,
    /* A profile that has grown this large, and has room to spare, is committed in long steps. */
    LEAST_LARGE_BYTES = 256 << 10,
    LEAST_ROOMY_BYTES = 64 << 20,
    LONG_STEP_BYTES = 128 << 10,
};

/* Before Linux 5.14 there is no MADV_POPULATE_WRITE. Adding 0 to a futex word also has the kernel
 * take the write fault, and report a full disk as EFAULT. */
static long populate_by_futex(char *start, const char *end)
{
    long result = 0;
    for (char *page = start; page < end && result >= 0; page += STORE_PAGE_BYTES)
        result = KERNEL(futex, page, FUTEX_WAKE_OP_PRIVATE, 0, 0, page,
                        FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0));
    return result;
}

/* Has the file system back a range that starts on a page. Returns whether it could. */
static inline __attribute__((always_inline)) bool populate(const struct store *store,
                                                           uint64_t start, uint64_t end)
{
    char *base = (char *)store->header;
    if (store->on_backing)
        store->on_backing(true);
    long result = KERNEL(madvise, base + start, end - start, MADV_POPULATE_WRITE);
    if (result == -EINVAL)
        result = populate_by_futex(base + start, base + end);
    if (store->on_backing)
        store->on_backing(false);
    return result >= 0;
}

/* Read-ahead makes large folios, which ext4 backs in under half the time that single pages take. It
 * needs the advice on all that it may read. A write fault reserves blocks for all of a folio, so
 * none is left partly backed. */
static bool populate_long(const struct store *store, uint64_t start, uint64_t end)
{
    window_allow_read_ahead(store, true);
    bool is_backed = populate(store, start, end);
    window_allow_read_ahead(store, false);
    return is_backed;
}

/* Raises a field, unless another writer has raised it further. */
static void raise_to(uint64_t *field, uint64_t value)
{
    uint64_t seen = __atomic_load_n(field, __ATOMIC_RELAXED);
    while (seen < value && !__atomic_compare_exchange_n(field, &seen, value, true, __ATOMIC_RELAXED,
                                                        __ATOMIC_RELAXED)) {
    }
}

/* The space that only essential claims may take, when `used` bytes are taken. */
static uint64_t reserve_bytes(uint64_t used)
{
    uint64_t share = used / 8;
    if (share < LEAST_RESERVE_BYTES)
        return LEAST_RESERVE_BYTES;
    return share < MOST_RESERVE_BYTES ? share : MOST_RESERVE_BYTES;
}

static bool has_room(const struct store *store, uint64_t from, uint64_t to)
{
    return store_room_allows(store->path, from, to) &&
           (!store->is_staged || store_room_allows(STAGING_FOLDER, from, to));
}

static bool is_within_reach(struct store *store, uint64_t end)
{
    return end <= store->mapped_bytes || window_reach(store, end);
}

/* Tries to commit a claim from `start` to `used`, and the reserve and the headroom beyond it.
 * Returns how far this process may write. */
static uint64_t commit_ahead(struct store *store, uint64_t start, uint64_t used)
{
    struct profile_header *header = store->header;
    uint64_t committed = __atomic_load_n(&header->committed_bytes, __ATOMIC_RELAXED);
    if (committed >= store->limit_bytes)
        return store->limit_bytes;
    uint64_t reserve = reserve_bytes(used);
    uint64_t headroom = __atomic_load_n(&header->headroom_bytes, __ATOMIC_RELAXED);
    uint64_t wanted =
        used + reserve + (headroom < MOST_HEADROOM_BYTES ? headroom : MOST_HEADROOM_BYTES);
    if (wanted <= committed)
        return committed;
    uint32_t pause = __atomic_load_n(&store->commit_pause, __ATOMIC_RELAXED);
    if (pause) {
        __atomic_store_n(&store->commit_pause, pause - 1, __ATOMIC_RELAXED);
        return committed;
    }
    bool is_long = used >= LEAST_LARGE_BYTES && store->limit_bytes >= LEAST_ROOMY_BYTES;
    uint64_t step = is_long ? LONG_STEP_BYTES : STORE_PAGE_BYTES;
    wanted = least_of((wanted + reserve / 8 + step - 1) & -step, store->limit_bytes);
    if (!is_within_reach(store, wanted))
        wanted = least_of(wanted, store->mapped_bytes);
    /* What lies below the claim is committed already, or else the header is forged. */
    uint64_t first_page = (start > committed ? start : committed) & -(uint64_t)STORE_PAGE_BYTES;
    if (first_page > wanted || !has_room(store, committed, wanted) ||
        !(is_long ? populate_long(store, first_page, wanted)
                  : populate(store, first_page, wanted))) {
        __atomic_store_n(&store->commit_pause, CLAIMS_BETWEEN_RETRIES, __ATOMIC_RELAXED);
        return committed;
    }
    raise_to(&header->committed_bytes, wanted);
    return wanted;
}

profile_ref store_claim(struct store *store, size_t size, size_t align, enum store_need need)
{
    uint64_t *used_bytes = &store->header->used_bytes;
    uint64_t used = __atomic_load_n(used_bytes, __ATOMIC_RELAXED), start, end;
    do {
        if (size > store->limit_bytes || used > store->limit_bytes)
            return 0;
        start = (used + align - 1) & -(uint64_t)align;
        end = (start + size + PROFILE_REF_UNIT - 1) & -(uint64_t)PROFILE_REF_UNIT;
        uint64_t needed = end + (need == STORE_ESSENTIAL ? STORE_TAIL_BYTES : reserve_bytes(end));
        if (!is_within_reach(store, needed) || needed > commit_ahead(store, used, end))
            return 0;
    } while (!__atomic_compare_exchange_n(used_bytes, &used, end, true, __ATOMIC_RELAXED,
                                          __ATOMIC_RELAXED));
    raise_to(&store->claimed_bytes, end);
    return (profile_ref)(start / PROFILE_REF_UNIT);
}

void store_keep_headroom(struct store *store, uint64_t bytes)
{
    raise_to(&store->header->headroom_bytes, bytes);
    __atomic_store_n(&store->commit_pause, 0, __ATOMIC_RELAXED);
    uint64_t used = __atomic_load_n(&store->header->used_bytes, __ATOMIC_RELAXED);
    commit_ahead(store, used, used);
}
