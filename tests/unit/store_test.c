#include "common/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/store/handover.h"
#include "tests/unit/check.h"

enum { PID = 42, WRITERS = 4, CLAIMS = 2000 };

static char folder[] = "/tmp/cprof-store-test-XXXXXX";
static char problem_bytes[1024], ticket_bytes[PATH_MAX + 32];
static uint64_t max_size_bytes = 64 << 20;

static struct store *create(const char *output)
{
    static struct store stores[64], *next = stores;
    struct settings settings = {.output = output, .max_size_bytes = max_size_bytes};
    struct text problem = {.bytes = problem_bytes, .capacity = sizeof problem_bytes};
    struct text ticket = {.bytes = ticket_bytes, .capacity = sizeof ticket_bytes};
    *problem_bytes = '\0';
    CHECK(!store_create(next, &settings, environ, "/bin/app", PID, &problem));
    store_ticket(next, &ticket);
    return next++;
}

static void finish(struct store *store)
{
    CHECK(!munmap(store->header, store->mapped_bytes));
}

static bool is_at(const struct store *store, const char *relative)
{
    return !strncmp(store->path, folder, strlen(folder)) &&
           !strcmp(store->path + strlen(folder) + 1, relative);
}

static struct stat status_of(const char *path)
{
    struct stat status;
    CHECK(!lstat(path, &status));
    return status;
}

static void write_notes(const char *path)
{
    int fd = creat(path, 0644);
    CHECK(write(fd, "my notes\n", 9) == 9 && !close(fd));
}

static void in_child(void (*test)(void))
{
    if (!fork()) {
        test();
        _exit(0);
    }
}

static void await_children(void)
{
    for (int status; wait(&status) > 0;)
        CHECK(status == 0);
}

static void test_paths(void)
{
    CHECK(is_at(create("./a/b/%e-%p-%r-100%%"), "a/b/app-42-0-100%") && !*problem_bytes);
    CHECK(is_at(create("a"), "a/app-42.cprof") && is_at(create("new/"), "new/app-42.cprof"));
    CHECK(!*create("/dev/null")->path && !*problem_bytes);
    setenv("PMI_RANK", "3", 1);
    CHECK(is_at(create("r%r.cprof"), "r3.cprof") && is_at(create("r.cprof"), "r.rank3.cprof"));
    setenv("PMI_RANK", "0", 1);
    setenv("PMI_SIZE", "1", 1);
    CHECK(is_at(create("r.cprof"), "r.cprof"));
}

static void test_default_folder(void)
{
    char name[32];
    snprintf(name, sizeof name, "cprof-%d", geteuid());
    CHECK(!mkdir("elsewhere", 0700) && !symlink("elsewhere", name));
    CHECK(!*create("")->path && strstr(problem_bytes, "link"));
    CHECK(!rmdir("elsewhere") && !unlink(name));
    umask(0777);
    CHECK((status_of(create("")->path).st_mode & 0777) == 0600 && !*problem_bytes);
    CHECK((status_of(name).st_mode & 0777) == 0700);
    CHECK(!chmod(name, 0777) && *create("")->path && (status_of(name).st_mode & 0777) == 0700);
    CHECK(strstr(create("/dev/null/x")->path, name) && strstr(problem_bytes, "Not a directory"));
    if (!chown(name, geteuid() + 1, (gid_t)-1)) {
        CHECK(!*create("")->path && strstr(problem_bytes, "another user"));
        CHECK(!chown(name, geteuid(), (gid_t)-1));
    }
}

static void test_what_is_there_is_kept(void)
{
    struct store *first = create("p");
    ino_t inode = status_of("p").st_ino;
    CHECK(is_at(create("p"), "p.42") && strstr(problem_bytes, "in use"));
    finish(first);
    finish(create("p"));
    CHECK(!*problem_bytes && status_of("p.old").st_ino == inode);

    write_notes("p.old");
    CHECK(!is_at(create("p"), "p") && status_of("p.old").st_size == 9);
    write_notes("notes.cprof");
    CHECK(is_at(create("notes.cprof"), "notes.42.cprof") && status_of("notes.cprof").st_size == 9);
    CHECK(!symlink("nowhere", "link") && is_at(create("link"), "link.42"));
    CHECK(!mkfifo("fifo", 0600) && strstr(create("fifo")->path, "/cprof-") && *problem_bytes);
}

static int gate[2];

static void race(void)
{
    close(gate[1]);
    create("race/p");
    CHECK(!read(gate[0], &(char){0}, 1));
}

static void test_simultaneous_runs(void)
{
    finish(create("race/p"));
    CHECK(!pipe(gate));
    for (int i = 0; i < WRITERS; i++)
        in_child(race);
    for (glob_t found = {0}; found.gl_pathc != WRITERS + 1; usleep(1000)) {
        globfree(&found);
        CHECK(glob("race/*", 0, NULL, &found) != GLOB_ABORTED);
        CHECK(!waitpid(-1, NULL, WNOHANG));
    }
    close(gate[1]);
    await_children();
}

static void claim_at_random(void)
{
    static struct store store;
    static struct {
        unsigned char *bytes;
        size_t size;
    } claims[CLAIMS];
    CHECK(!store_join(&store, ticket_bytes));
    srand(3);
    unsigned char mark = (unsigned char)(getpid() % 255 + 1);
    for (int i = 0; i < CLAIMS; i++) {
        size_t size = claims[i].size = 1 + (size_t)rand() % 1000, align = (size_t)8 << rand() % 5;
        profile_ref ref = store_claim(&store, size, align, STORE_DETAIL);
        CHECK(ref && (size_t)ref * PROFILE_REF_UNIT % align == 0);
        claims[i].bytes = store_at(&store, ref);
        for (size_t at = 0; at < size; at++)
            CHECK(!__atomic_exchange_n(&claims[i].bytes[at], mark, __ATOMIC_RELAXED));
    }
    for (int i = 0; i < CLAIMS; i++)
        CHECK(claims[i].bytes[0] == mark && claims[i].bytes[claims[i].size - 1] == mark);
}

static void test_joining_a_trimmed_file(void)
{
    struct store *store = create("shared");
    off_t used = (off_t)store->header->used_bytes;
    finish(store);
    CHECK(!truncate("shared", used));
    for (int i = 0; i < WRITERS; i++)
        in_child(claim_at_random);
    await_children();
    CHECK(!store_join(store, ticket_bytes));
    CHECK(store->header->committed_bytes >= store->header->used_bytes + 8192);
    CHECK((uint64_t)status_of("shared").st_blocks * 512 >= store->header->committed_bytes);
    ticket_bytes[0] = ticket_bytes[0] == '0' ? '1' : '0';
    CHECK(store_join(store, ticket_bytes) == -ESTALE && store_join(store, "!") == -EINVAL);
}

static void fill(struct store *store)
{
    int essentials = 0;
    while (store_claim(store, 64, 8, STORE_DETAIL)) {
    }
    for (profile_ref ref; (ref = store_claim(store, 64, 8, STORE_ESSENTIAL)); essentials++)
        memset(store_at(store, ref), 1, 64);
    CHECK(essentials >= 8192 / 64 - 1 && store->header->used_bytes <= store->mapped_bytes);
}

static void test_limits(void)
{
    max_size_bytes = 1 << 20;
    struct store *store = create("full");
    store_keep_headroom(store, 256 << 10);
    CHECK(store->header->committed_bytes > 256 << 10);
    CHECK(!store_claim(store, SIZE_MAX, 8, STORE_ESSENTIAL));
    fill(store);

    /* To a mapping, a file that ends early is what a full disk is. */
    store = create("no-room");
    CHECK(!truncate("no-room", 100 << 10));
    fill(store);
    CHECK(store->header->used_bytes <= 100 << 10);

    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, 100000}));
    fill(create("limited"));
    CHECK(!*problem_bytes && status_of("limited").st_size <= 100000);
    CHECK(!setrlimit(RLIMIT_FSIZE, &(struct rlimit){0, 0}));
    fill(create("none"));
    CHECK(strstr(problem_bytes, "file size limit") && access("none", F_OK));
}

static void test_only_the_profile_is_handed_over(void)
{
    const struct store *store = create("handed");
    CHECK(handover_open(store->path, store->run_id, store->is_staged) >= 0);
    CHECK(!rename(create("other")->path, store->path));
    CHECK(handover_open(store->path, store->run_id, store->is_staged) == -ESTALE);
    write_notes("private");
    CHECK(!unlink(store->path) && !symlink("private", store->path));
    CHECK(handover_open(store->path, store->run_id, store->is_staged) < 0);
    CHECK(!rename("private", store->path));
    CHECK(handover_open(store->path, store->run_id, store->is_staged) < 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

int main(void)
{
    CHECK(mkdtemp(folder) && !chdir(folder) && !clearenv() && !setenv("TMPDIR", folder, 1));
    void (*const tests[])(void) = {test_paths,
                                   test_default_folder,
                                   test_what_is_there_is_kept,
                                   test_simultaneous_runs,
                                   test_joining_a_trimmed_file,
                                   test_only_the_profile_is_handed_over,
                                   test_limits};
    for (size_t i = 0; i < sizeof tests / sizeof *tests; i++) {
        in_child(tests[i]);
        await_children();
    }
    return nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
