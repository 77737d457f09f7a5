/* A mapping that grows where it lies. */
#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/base/kernel.h"
#include "common/store/window.h"
#include "tests/unit/check.h"

enum { MIB = 1 << 20, CAPACITY_BYTES = 24 * MIB, THREADS = 4, ROUNDS = 100 };

static struct store store;
static int file;

/* Runs once, just before the next mremap, as another thread might. */
static void (*before_mremap)(void);

long kernel_call(long number, long a, long b, long c, long d, long e, long f)
{
    void (*interruption)(void) = number == SYS_mremap ? before_mremap : NULL;
    if (interruption) {
        before_mremap = NULL;
        interruption();
    }
    long result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
}

static char *at(uint64_t offset)
{
    return (char *)store.header + offset;
}

static void open_at_a_free_place(int fd)
{
    if (store.header)
        CHECK(!munmap(store.header, store.limit_bytes));
    store = (struct store){.place = ((uintptr_t)&store & -(uintptr_t)MIB) - ((uintptr_t)8 << 30)};
    CHECK(!window_open(&store, fd, CAPACITY_BYTES, 0));
    CHECK(store.mapped_bytes == MIB && store.limit_bytes == CAPACITY_BYTES);
}

static void check_shows_the_file(uint64_t offset)
{
    static char mark;
    mark++;
    CHECK(pwrite(file, &mark, 1, (off_t)offset) == 1 && *at(offset) == mark);
}

static void test_it_grows_up_to_the_capacity(void)
{
    open_at_a_free_place(file);
    CHECK(window_reach(&store, 3 * MIB + 1) && store.mapped_bytes == 4 * MIB);
    check_shows_the_file(3 * MIB);
    CHECK(!window_reach(&store, CAPACITY_BYTES + 1));
    window_reach_all(&store);
    CHECK(store.mapped_bytes == CAPACITY_BYTES);
    check_shows_the_file(CAPACITY_BYTES - 1);
}

static void test_it_maps_little_more_than_is_asked(void)
{
    open_at_a_free_place(file);
    for (uint64_t bytes = 1; bytes <= CAPACITY_BYTES; bytes += MIB / 3) {
        CHECK(window_reach(&store, bytes) && store.mapped_bytes >= bytes);
        CHECK(store.mapped_bytes - bytes < MIB || store.mapped_bytes - bytes < bytes / 8);
    }
}

static void test_memory_grows_too(void)
{
    open_at_a_free_place(-1);
    CHECK(window_reach(&store, CAPACITY_BYTES) && !*at(CAPACITY_BYTES - 1));
}

/* As a child finds it that was forked while another thread grew it. */
static void test_growth_that_nobody_announced(void)
{
    open_at_a_free_place(file);
    CHECK(mremap(store.header, MIB, CAPACITY_BYTES, 0) == store.header);
    CHECK(window_reach(&store, CAPACITY_BYTES) && store.mapped_bytes == CAPACITY_BYTES);
}

static void test_unannounced_growth_while_a_thread_reads_ahead(void)
{
    open_at_a_free_place(file);
    CHECK(mremap(store.header, MIB, CAPACITY_BYTES, 0) == store.header);
    window_allow_read_ahead(&store, true);
    CHECK(window_reach(&store, CAPACITY_BYTES) && store.limit_bytes == CAPACITY_BYTES);
}

/* The advice splits the new part, so that the kernel no longer shows it to be the same mapping. */
static void grow_and_read_ahead(void)
{
    CHECK(window_reach(&store, MIB + 1));
    window_allow_read_ahead(&store, true);
}

static void test_losing_a_race_to_grow_keeps_the_limit(uint64_t bytes)
{
    open_at_a_free_place(file);
    before_mremap = grow_and_read_ahead;
    CHECK(window_reach(&store, bytes) && !before_mremap && store.limit_bytes == CAPACITY_BYTES);
    check_shows_the_file(bytes - 1);
}

static void test_it_stops_below_another_mapping(uint64_t offset, uint64_t reached)
{
    open_at_a_free_place(file);
    CHECK(mmap(at(offset), 16 * MIB, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == at(offset));
    window_reach_all(&store);
    CHECK(store.mapped_bytes == reached && store.limit_bytes == reached);
    check_shows_the_file(reached - 1);
    CHECK(!munmap(at(offset), 16 * MIB));
}

static void test_a_taken_place_gets_the_whole(void)
{
    open_at_a_free_place(file);
    struct store second = {.place = store.place};
    CHECK(!window_open(&second, file, CAPACITY_BYTES, 0) && second.header != store.header);
    CHECK(second.mapped_bytes == CAPACITY_BYTES);
}

/* madvise() refuses to drop pages that are locked. */
static void test_growth_inherits_no_lock(void)
{
    open_at_a_free_place(file);
    CHECK(!mlock(at(MIB - 1), 1));
    *at(MIB - 1) = 7;
    CHECK(window_reach(&store, CAPACITY_BYTES) && *at(MIB - 1) == 7);
    CHECK(!madvise(at(MIB), CAPACITY_BYTES - MIB, MADV_DONTNEED));
}

static void *climb(void *step)
{
    for (uint64_t bytes = (uintptr_t)step; bytes <= CAPACITY_BYTES; bytes += (uintptr_t)step) {
        window_allow_read_ahead(&store, true);
        CHECK(window_reach(&store, bytes) && !madvise(store.header, bytes, MADV_DONTDUMP));
        window_allow_read_ahead(&store, false);
    }
    return NULL;
}

static void test_threads_grow_it_at_once(void)
{
    pthread_t threads[THREADS];
    open_at_a_free_place(file);
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(!pthread_create(&threads[i], NULL, climb, (void *)((i + 1) * MIB)));
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    CHECK(store.mapped_bytes == CAPACITY_BYTES);
}

int main(void)
{
    file = memfd_create("profile", 0);
    CHECK(!ftruncate(file, CAPACITY_BYTES));
    test_it_grows_up_to_the_capacity();
    test_it_maps_little_more_than_is_asked();
    test_memory_grows_too();
    test_growth_that_nobody_announced();
    test_unannounced_growth_while_a_thread_reads_ahead();
    test_losing_a_race_to_grow_keeps_the_limit(MIB + 1);
    test_losing_a_race_to_grow_keeps_the_limit(CAPACITY_BYTES);
    test_it_stops_below_another_mapping(MIB, MIB);
    test_it_stops_below_another_mapping(5 * MIB + MIB / 2, 5 * MIB);
    test_a_taken_place_gets_the_whole();
    test_growth_inherits_no_lock();
    for (int round = 0; round < ROUNDS; round++)
        test_threads_grow_it_at_once();
    return 0;
}
