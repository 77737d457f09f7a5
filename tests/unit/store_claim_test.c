/* What holds for any series of claims, from any number of processes. */
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/store.h"
#include "tests/unit/check.h"
#include "tests/unit/random.h"

enum { SEEDS = 20, WRITERS = 3, CAPACITY_BYTES = 1 << 20, MOST_FILL_BYTES = 700 };

/* Its bytes all hold `fill`, so one that another claim overlaps shows it. */
struct block {
    profile_ref next;
    uint32_t size;
    uint8_t fill, bytes[];
};

/* A store in shared memory, of which nothing is committed yet. */
static void create(struct store *store)
{
    *store = (struct store){.mapped_bytes = CAPACITY_BYTES, .limit_bytes = CAPACITY_BYTES};
    store->header =
        mmap(NULL, CAPACITY_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(store->header != MAP_FAILED);
    store->header->used_bytes = STORE_PAGE_BYTES;
}

static bool is_filled_with(const void *start, size_t size, uint8_t fill)
{
    for (const uint8_t *byte = start; size; size--)
        if (*byte++ != fill)
            return false;
    return true;
}

static bool add_block(struct store *store, uint64_t *random, enum store_need need)
{
    uint32_t size = random_below(random, MOST_FILL_BYTES);
    size_t align = (size_t)PROFILE_REF_UNIT << random_below(random, 6);
    profile_ref ref = store_claim(store, sizeof(struct block) + size, align, need);
    if (!ref)
        return false;
    struct block *block = store_at(store, ref);
    uint64_t end = (uint64_t)ref * PROFILE_REF_UNIT + sizeof *block + size;
    CHECK((uintptr_t)block % align == 0 && is_filled_with(block, sizeof *block + size, 0));
    CHECK(end <= store->claimed_bytes && end <= CAPACITY_BYTES - STORE_TAIL_BYTES);
    CHECK(end <= __atomic_load_n(&store->header->committed_bytes, __ATOMIC_RELAXED));
    block->size = size;
    block->fill = (uint8_t)(1 + random_below(random, 255));
    memset(block->bytes, block->fill, size);
    store_push(&store->header->gaps, &block->next, ref);
    return true;
}

static unsigned add_until_full(struct store *store, uint64_t random, enum store_need need)
{
    unsigned count = 0;
    while (add_block(store, &random, need))
        count++;
    return count;
}

static unsigned count_intact_blocks(const struct store *store)
{
    unsigned count = 0;
    for (profile_ref ref = store->header->gaps; ref; count++) {
        const struct block *block = store_at(store, ref);
        CHECK(block->fill && is_filled_with(block->bytes, block->size, block->fill));
        ref = block->next;
    }
    return count;
}

static void test_writers_share_the_space(uint64_t seed)
{
    struct store store;
    create(&store);
    unsigned *added = store_at(&store, store_claim(&store, sizeof *added, 8, STORE_DETAIL));
    for (unsigned writer = 0; writer < WRITERS; writer++) {
        if (fork())
            continue;
        unsigned count = add_until_full(&store, seed * WRITERS + writer, STORE_DETAIL);
        __atomic_fetch_add(added, count, __ATOMIC_RELAXED);
        _exit(0);
    }
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
    CHECK(store.header->used_bytes > CAPACITY_BYTES / 4 * 3);
    unsigned essentials = add_until_full(&store, seed, STORE_ESSENTIAL);
    CHECK(essentials > 0 && count_intact_blocks(&store) == *added + essentials);
    CHECK(!munmap(store.header, CAPACITY_BYTES));
}

/* The header lies in a file, where anything may overwrite it. */
static void test_a_damaged_header_yields_no_claim_outside(uint64_t random)
{
    static const uint64_t edges[] = {STORE_PAGE_BYTES, CAPACITY_BYTES, 1ULL << 35, 1ULL << 63, 0};
    struct store store;
    create(&store);
    for (int round = 0; round < 200; round++) {
        uint64_t *fields[] = {&store.header->used_bytes, &store.header->committed_bytes,
                              &store.header->headroom_bytes};
        *fields[random_below(&random, 3)] =
            edges[random_below(&random, 5)] - 1 - random_below(&random, 2048);
        size_t size = 1 + random_below(&random, 4096);
        profile_ref ref = store_claim(&store, size, 8, STORE_ESSENTIAL);
        CHECK((uint64_t)ref * PROFILE_REF_UNIT + size <= CAPACITY_BYTES - STORE_TAIL_BYTES);
    }
    CHECK(!munmap(store.header, CAPACITY_BYTES));
}

static void test_a_forged_size_commits_only_the_claim(void)
{
    struct store store;
    create(&store);
    store.header->used_bytes = CAPACITY_BYTES / 2;
    store_claim(&store, 8, 8, STORE_ESSENTIAL);
    unsigned char resident;
    CHECK(!mincore((char *)store.header + CAPACITY_BYTES / 4, 1, &resident) && !(resident & 1));
}

static void test_a_refused_claim_takes_nothing(void)
{
    struct store store;
    create(&store);
    CHECK(!store_claim(&store, CAPACITY_BYTES, 8, STORE_ESSENTIAL));
    CHECK(store_claim(&store, 8, 8, STORE_DETAIL) == STORE_PAGE_BYTES / PROFILE_REF_UNIT);
}

int main(void)
{
    test_a_refused_claim_takes_nothing();
    test_a_forged_size_commits_only_the_claim();
    for (uint64_t seed = 1; seed <= SEEDS; seed++) {
        test_writers_share_the_space(seed);
        test_a_damaged_header_yields_no_claim_outside(seed);
    }
    return 0;
}
