/* Changes memory, folders and descriptors in ways that no wrapper sees. Usage: unseen CASE [busy]
 */
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <mntent.h>
#include <pthread.h>
#include <pty.h>
#include <pwd.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/shm.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utmp.h>

#include "machine.h"

#define must(condition)                                                                            \
    ((condition) ? (void)0 : (fprintf(stderr, "line %d: %m\n", __LINE__), exit(1)))
#define INLINE_CALL(name, a, b, c, d) arch_syscall(SYS_##name, (long)(a), (long)(b), c, d, 0, 0)

int __close(int descriptor);

enum { PAGE = 4096, MANY = 3000 };

static int create(const char *path)
{
    int descriptor = open(path, O_RDWR | O_CREAT, 0600);
    must(descriptor >= 0);
    return descriptor;
}

static __attribute__((noinline)) void put(int descriptor, size_t bytes)
{
    static const char text[64] = {1};
    must(write(descriptor, text, bytes) == (ssize_t)bytes);
}

/* Follows pointers into a page. Once it has `gone`, the kernel must be the one to refuse them. */
static void use(char *page, int gone)
{
    struct sockaddr_un *address = (struct sockaddr_un *)(page + 64);
    struct msghdr *message = (struct msghdr *)(page + 256);
    char **environment = (char **)(page + 512);
    if (!gone) {
        strcpy(page, "/absent");
        *address = (struct sockaddr_un){AF_UNIX, "/absent"};
        *message = (struct msghdr){.msg_name = address, .msg_namelen = sizeof *address};
        environment[0] = page, environment[1] = NULL;
    }
    int expected = gone ? EFAULT : ENOENT, plug = socket(AF_UNIX, SOCK_DGRAM, 0);
    must(access(page, F_OK) && errno == expected);
    must(open(page, O_RDONLY) < 0 && errno == expected);
    must(open(page, O_RDONLY | O_NONBLOCK) < 0 && errno == expected);
    must(connect(plug, address, sizeof *address) && errno == expected);
    must(sendto(plug, "", 0, 0, address, sizeof *address) && errno == expected);
    must(sendmsg(plug, message, 0) && errno == expected);
    must(execve("/absent", (char *[]){"absent", NULL}, environment));
    close(plug);
}

static void pages(void)
{
    int id = shmget(IPC_PRIVATE, PAGE, 0600);
    char *page = shmat(id, NULL, 0);
    shmctl(id, IPC_RMID, NULL);
    use(page, 0);
    must(!shmdt(page));
    use(page, 1);

    int file = create("mapped");
    must(!ftruncate(file, PAGE));
    use(page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), 0);
    must(!ftruncate(file, 0));
    use(page, 1);

    use(page = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 0);
    must(!INLINE_CALL(mprotect, page, PAGE, PROT_NONE, 0));
    use(page, 1);
}

static int visit(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status;
    must(kind != FTW_F || !access(path + place->base, F_OK));
    return 0;
}

static void *move_alone(void *unused)
{
    must(!unshare(CLONE_FS) && !chdir("../b") && !access("data", F_OK));
    return unused;
}

static void folders(void)
{
    must(!mkdir("a", 0700) && !mkdir("b", 0700));
    close(create("a/data"));
    close(create("b/data"));
    must(!nftw("a", visit, 4, FTW_CHDIR) && !nftw("b", visit, 4, FTW_CHDIR));
    must(!INLINE_CALL(chdir, "a", 0, 0, 0) && !access("data", F_OK));
    pthread_t thread;
    must(!pthread_create(&thread, NULL, move_alone, NULL) && !pthread_join(thread, NULL));
    must(!access("data", F_OK));
    char link[16] = "link", *volatile same = link;
    must(!symlink("elsewhere", link) && readlink(link, same, sizeof link) > 0);
}

static void swap(int descriptor, const char *path)
{
    must(!INLINE_CALL(close, descriptor, 0, 0, 0));
    must(INLINE_CALL(openat, AT_FDCWD, path, O_WRONLY | O_CREAT, 0600) == descriptor);
}

static void descriptors(void)
{
    int descriptor = create("first");
    put(descriptor, 1);
    swap(descriptor, "second");
    put(descriptor, 2);
    must(!INLINE_CALL(close, descriptor, 0, 0, 0) && eventfd(0, 0) == descriptor);
    put(descriptor, 8);
    close(descriptor);
    FILE *table = setmntent("table", "w");
    put(fileno(table), 4);
    endmntent(table);
    must(INLINE_CALL(openat, AT_FDCWD, "third", O_WRONLY | O_CREAT, 0600) == descriptor);
    put(descriptor, 16);
}

static void swap_in_a_rush(void)
{
    int descriptor = create("first");
    for (int i = 0; i < 2 * MANY; i++) {
        if (i == MANY)
            swap(descriptor, "second");
        put(descriptor, 1);
    }
}

static void put_many(int descriptor)
{
    for (int i = 0; i < MANY; i++)
        put(descriptor, 1);
}

static __attribute__((noinline)) void shut(int descriptor)
{
    must(!close(descriptor));
}

static void swap_briefly(int descriptor)
{
    swap(descriptor, "second");
    put(descriptor, 1);
}

/* The second file is gone, in the way that `ENDING` names, before a sampled check could see it. */
static void end_soon_after_a_swap(void)
{
    const char *ending = getenv("ENDING");
    shut(create("first")); /* so that the next can take the inline path */
    int descriptor = create("first");
    put_many(descriptor);
    swap_briefly(descriptor);
    if (!strcmp(ending, "close"))
        shut(descriptor);
    else if (!strcmp(ending, "dup2"))
        dup2(STDIN_FILENO, descriptor);
    else if (!strcmp(ending, "closefrom"))
        closefrom(descriptor);
    else if (!strcmp(ending, "exec"))
        execlp("true", "true", NULL);
    else if (!strncmp(ending, "inline", 6))
        must(!INLINE_CALL(close, descriptor, 0, 0, 0));
    if (!strcmp(ending, "inline-and-open"))
        close(create("third"));
}

/* One unseen close is warning enough. */
static void swap_after_a_warning(void)
{
    must(!INLINE_CALL(close, create("first"), 0, 0, 0));
    int descriptor = create("first");
    put_many(descriptor);
    swap_briefly(descriptor);
    swap(descriptor, "first");
    put_many(descriptor);
}

/* Another process moves a log aside and begins a new one, before any check has seen the old. */
static void outlast_a_rotation(void)
{
    int logs[MANY / 30];
    for (int i = 0; i < MANY / 10; i++)
        close(create("first"));
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++)
        logs[i] = create("log");
    must(!system("mv log log.1 && : >log"));
    for (size_t i = 0; i < sizeof logs / sizeof *logs; i++)
        for (int j = 0; j < 50; j++)
            put(logs[i], 1);
}

/* As LeakSanitizer does. */
static void close_unused(void)
{
    int ends[2];
    for (int i = 0; i < 2; i++)
        must(!pipe(ends) && !INLINE_CALL(close, ends[0], 0, 0, 0) &&
             !INLINE_CALL(close, ends[1], 0, 0, 0));
}

static void *open_and_close(void *unused)
{
    for (int i = 0; i < MANY / 10; i++) {
        close(create("first"));
        fclose(fopen("first", "a"));
        fclose(freopen("first", "a", fopen("first", "rm")));
        FILE *stream = tmpfile();
        put(fileno(stream), 1);
        fclose(stream);
    }
    return unused;
}

/* libc's own ways to make and close descriptors are no cause for doubt. */
static void stay_within_libc(void)
{
    pthread_t thread;
    sigset_t none = {0};
    int signals = signalfd(-1, &none, 0);
    must(signalfd(signals, &none, 0) == signals && dup2(signals, signals) == signals);
    must(!pthread_create(&thread, NULL, open_and_close, NULL));
    open_and_close(NULL);
    must(!pthread_join(thread, NULL));
    must(!nftw(".", visit, 4, FTW_CHDIR) && getpwuid(0));
    must(!endmntent(setmntent("first", "r")) || !pclose(popen("true", "r")));
    must(!syscall(SYS_close, create("first")) && !__close(create("first")));
    must(!close_range(create("first"), ~0U, 0));
    int terminal, side, status;
    must(!openpty(&terminal, &side, NULL, NULL, NULL));
    put(side, 1);
    if (!fork())
        _exit(login_tty(side) || create("first") != side);
    must(wait(&status) > 0 && !status);
}

static void *use_every_descriptor(void *is_over)
{
    while (!__atomic_load_n((int *)is_over, __ATOMIC_RELAXED))
        for (int descriptor = 3; descriptor < 6; descriptor++)
            lseek(descriptor, 0, SEEK_CUR);
    return NULL;
}

/* One thread uses numbers while another makes and closes them, all through libc. */
static void race_for_numbers(void)
{
    pthread_t thread;
    int is_over = 0, ends[2];
    must(!pthread_create(&thread, NULL, use_every_descriptor, &is_over));
    for (int i = 0; i < 2 * MANY; i++) {
        close(open("/dev/null", O_RDONLY));
        must(!pipe(ends));
        put(ends[1], 1);
        close(ends[0]);
        close(ends[1]);
    }
    __atomic_store_n(&is_over, 1, __ATOMIC_RELAXED);
    must(!pthread_join(thread, NULL));
}

static void peeks(void)
{
    int ends[2];
    char bytes[100] = "";
    struct iovec part = {bytes, 10};
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &part, .msg_iovlen = 1}};
    must(!socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    for (int i = 0; i < 3 * 400; i++) {
        int flags = (int[]){MSG_PEEK, MSG_PEEK | MSG_TRUNC, MSG_TRUNC}[i % 3];
        for (int j = 0; i % 3 == 0 && j < 4; j++)
            must(send(ends[0], bytes, sizeof bytes, 0) == sizeof bytes);
        must(recv(ends[1], bytes, 10, flags) > 0);
        must(recvfrom(ends[1], bytes, 10, flags, NULL, NULL) > 0);
        must(recvmsg(ends[1], &message.msg_hdr, flags) > 0);
        must(recvmmsg(ends[1], &message, 1, flags, NULL) == 1);
    }
}

static void hang(void)
{
    must(!mkfifo("fifo", 0600));
    ualarm(100000, 0);
    open("fifo", O_RDONLY);
}

static void *feed_slowly(void *unused)
{
    int fifo = open("fifo", O_WRONLY);
    for (int i = 0; i < 3; i++) {
        usleep(30000);
        put(fifo, 1);
    }
    close(fifo);
    return unused;
}

static void fifo(void)
{
    pthread_t thread;
    must(!mkfifo("fifo", 0600) && !pthread_create(&thread, NULL, feed_slowly, NULL));
    int descriptor = open("fifo", O_RDONLY);
    for (char byte; read(descriptor, &byte, 1) > 0;) {
    }
    must(!pthread_join(thread, NULL));
}

static void *open_fifo(void *unused)
{
    open("fifo", O_RDONLY);
    return unused;
}

/* A FIFO from mkfifo() would be known for one. */
static void end_beside_an_open(void)
{
    pthread_t thread;
    must(!mknod("fifo", S_IFIFO | 0600, 0) && !pthread_create(&thread, NULL, open_fifo, NULL));
    usleep(200000);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"pages", pages},
                 {"folders", folders},
                 {"descriptors", descriptors},
                 {"peeks", peeks},
                 {"rush", swap_in_a_rush},
                 {"hang", hang},
                 {"fifo", fifo},
                 {"blocked", end_beside_an_open},
                 {"brief", end_soon_after_a_swap},
                 {"warned", swap_after_a_warning},
                 {"rotated", outlast_a_rotation},
                 {"race", race_for_numbers},
                 {"libc", stay_within_libc},
                 {"unused", close_unused}};
    struct stat status;
    /* A busy thread takes more on trust. */
    for (int i = 0; count > 2 && i < MANY; i++)
        must(!lstat(i % 2 ? "/" : ".", &status));
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(arguments[1], cases[i].name))
            cases[i].run();
    return 0;
}
