/* Calls on files from a thread that is too busy for cprof to check each one. */
#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"
#include "tests/workloads/recorder/cases.h"

#define INLINE_CALL(name, a, b, c, d) arch_syscall(SYS_##name, (long)(a), (long)(b), c, d, 0, 0)

enum { ROUNDS = 3000, MORE_THAN_ARE_NAMED = 17000 };

static __attribute__((noinline)) void look_for(const char *path)
{
    MUST(access(path, F_OK) && errno == ENOENT);
}

static void look_for_many(const char *prefix, int count)
{
    char path[32];
    for (int i = 0; i < count; i++) {
        snprintf(path, sizeof path, "%s%d", prefix, i);
        look_for(path);
    }
}

/* Each folder has light files with a letter of its own, and a heavy one of the same name. */
static void wander(void)
{
    MUST(!mkdir("a", 0700) && !mkdir("b", 0700) && !chdir("a"));
    for (int i = 0; i < ROUNDS; i++)
        look_for("heavy");
    look_for_many("a", MORE_THAN_ARE_NAMED);
    MUST(!INLINE_CALL(chdir, "../b", 0, 0, 0));
    look_for_many("b", ROUNDS);
    for (int i = 0; i < ROUNDS; i++)
        look_for("heavy");
}

static __attribute__((noinline)) void put(int descriptor, int count)
{
    while (count--)
        MUST(write(descriptor, "x", 1) == 1);
}

static void late_names(void)
{
    look_for_many("absent", MORE_THAN_ARE_NAMED);
    put(creat("last", 0600), ROUNDS);
    int earlier = creat("earlier", 0600);
    look_for("absent");
    put(earlier, ROUNDS);
    int moved = creat("old", 0600);
    char from[4096];
    MUST(getcwd(from, sizeof from - 4) && !rename(strcat(from, "/old"), "new"));
    put(moved, ROUNDS);
}

/* A new file takes the path of one that stays open. A process with many descriptors hears of a
 * rename in another way than one with few. */
static void rotation(void)
{
    look_for_many("absent", MORE_THAN_ARE_NAMED);
    for (int i = 0; i < 64; i++)
        MUST(creat("filler", 0600) >= 0);
    int rotated = creat("log", 0600), copied = creat("journal", 0600);
    struct stat status;
    MUST(!fstat(rotated, &status) && !fstat(copied, &status));
    MUST(!rename("log", "log.1") && creat("log", 0600) >= 0);
    put(rotated, ROUNDS);
    MUST(!rename("journal", "journal.1") && creat("journal", 0600) >= 0);
    put(dup(copied), ROUNDS);
}

static void failures(void)
{
    const char *bad = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    volatile size_t no_room = 0;
    char target[8];
    MUST(!close(creat("file", 0600)));
    for (int i = 0; i < ROUNDS; i++) {
        MUST(mkdir("file", 0700) && errno == EEXIST);
        MUST(open("file", O_WRONLY | O_CREAT | O_EXCL, 0600) < 0 && errno == EEXIST);
        MUST(readlink("file", target, sizeof target) < 0 && errno == EINVAL);
        MUST(readlink(bad, target, no_room) < 0 && errno == EINVAL);
        MUST(link("absent", bad) && (errno == ENOENT || errno == EFAULT));
    }
}

/* Two files take turns at one number, and the second is opened unseen. */
static void closes(void)
{
    for (int i = 0; i < ROUNDS; i++) {
        int descriptor = creat("seen", 0600);
        put(descriptor, 1);
        MUST(!close(descriptor));
        MUST(INLINE_CALL(openat, AT_FDCWD, "unseen", O_WRONLY | O_CREAT, 0600) == descriptor);
        put(descriptor, 2);
        for (volatile int again = 0; again < 2; again++)
            MUST(close(descriptor) == -again);
    }
}

/* Prints what each read took, as seen from just outside it. A tenth are much longer. */
static void reads(void)
{
    static char bytes[1 << 18];
    static long long took[10 * ROUNDS];
    int zero = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 10 * ROUNDS; i++) {
        long long start = now_ns();
        MUST(read(zero, bytes, i % 10 ? sizeof bytes / 4 : sizeof bytes) > 0);
        took[i] = now_ns() - start;
    }
    for (int i = 0; i < 10 * ROUNDS; i++)
        printf("%lld\n", took[i]);
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {{"wander", wander},
                                              {"late_names", late_names},
                                              {"failures", failures},
                                              {"closes", closes},
                                              {"reads", reads},
                                              {"rotation", rotation},
                                              {0}};
    return run_case(cases, argc, argv);
}
