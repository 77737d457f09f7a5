/* Meets many files at once, as a walk through a tree does, and then does something else. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cases.h"

enum { FILES = 700, MORE_THAN_ARE_NAMED = 24000, SMALL_WRITES = 2000, LARGE_BYTES = 3 << 20 };

static const char *numbered(char name[32], const char *stem, int number)
{
    sprintf(name, "%s%d", stem, number);
    return name;
}

static int create(const char *name)
{
    int file = open(name, O_RDWR | O_CREAT, 0600);
    MUST(file >= 0);
    return file;
}

/* File N gets N bytes. */
static void *walk_from(void *stem)
{
    static const char bytes[FILES];
    char name[32];
    struct stat status;
    int folder = open(".", O_RDONLY | O_DIRECTORY);
    for (int i = 0; i < FILES; i++) {
        MUST(fstatat(folder, numbered(name, stem, i), &status, 0) < 0);
        FILE *stream = fdopen(create(name), "w");
        MUST(stream && fwrite(bytes, 1, i, stream) == (size_t)i && !fclose(stream));
        MUST(!fstatat(folder, name, &status, 0));
    }
    return NULL;
}

static void walk(void)
{
    walk_from("f");
}

static void killed(void)
{
    walk();
    raise(SIGKILL);
}

static void company(void)
{
    pthread_t thread;
    MUST(!pthread_create(&thread, NULL, walk_from, "t"));
    walk();
    MUST(!pthread_join(thread, NULL));
    int shared = create("shared");
    pid_t child = fork();
    MUST(write(shared, "x", 1) == 1);
    walk_from(child ? "p" : "c");
    MUST(!child || wait(NULL) == child);
}

static void twice(void)
{
    char name[32];
    for (int i = 0; i < 2 * MORE_THAN_ARE_NAMED; i++)
        MUST(access(numbered(name, "f", i % MORE_THAN_ARE_NAMED), F_OK) < 0);
}

/* Only the first of the two folders is met in time for names. */
static void two_folders(void)
{
    char name[32];
    for (int i = 0; i < 2 * MORE_THAN_ARE_NAMED; i++)
        MUST(access(numbered(name, i < MORE_THAN_ARE_NAMED ? "a/" : "b/", i), F_OK) < 0);
    /* A file whose open is slow gets a name after all, so one would not do. */
    for (int i = 0; i < FILES; i++) {
        int file = create(numbered(name, "late", i));
        MUST(write(file, "x", 1) == 1 && !close(file));
    }
}

static void with_pause(void)
{
    walk();
    usleep(1100000);
    walk_from("g");
}

static sigjmp_buf escape;

static void jump(int number)
{
    siglongjmp(escape, number);
}

static void unusual(void)
{
    walk();
    int file = create("busy");
    for (int i = 0; i < SMALL_WRITES; i++)
        MUST(write(file, "x", 1) == 1);
    MUST(write(create("large"), calloc(1, LARGE_BYTES), LARGE_BYTES) == LARGE_BYTES);
    file = create("draft");
    MUST(write(file, "x", 1) == 1 && !rename("draft", "final") && write(file, "xx", 2) == 2);
}

/* Reads from a FIFO that nobody writes to: once to be interrupted, and then for good. */
static void hang(void)
{
    char byte;
    MUST(!mkfifo("first", 0600) && !mkfifo("second", 0600));
    walk();
    for (volatile int round = 0; round < 3; round++) {
        int fifo = create(round == 0 ? "f1" : round == 1 ? "first" : "second");
        signal(SIGALRM, jump);
        if (sigsetjmp(escape, 1))
            continue;
        if (round == 1)
            setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200000}, NULL);
        if (round == 2)
            MUST(write(STDOUT_FILENO, "\n", 1) == 1);
        MUST(read(fifo, &byte, 1) == 1);
    }
}

static void open_and_close(const char *path)
{
    MUST(!close(open(path, O_RDONLY)));
}

static void must_fault(const char *path)
{
    MUST(open(path, O_RDONLY) < 0 && errno == EFAULT);
}

/* Paths in the heap, whose pages come and go. */
static void pages_go(void)
{
    long page = getpagesize();
    walk();
    sbrk(page - (long)sbrk(0) % page);
    for (int i = 0; i < FILES; i++) {
        char *path = sbrk(2 * page), *edge = path + page - 2;
        open_and_close(strcpy(path, "f1"));
        open_and_close(strcpy(edge, "f12"));
        sbrk(-page);
        must_fault(edge);
        MUST(!mprotect(path, page, PROT_NONE));
        must_fault(path);
        MUST(!mprotect(path, page, PROT_READ | PROT_WRITE));
        open_and_close(path);
        /* These two fail or go around libc's account of the heap, and yet take the page. */
        MUST(mprotect(path, 2 * page, PROT_NONE) < 0);
        must_fault(path);
        MUST(!mprotect(path, page, PROT_READ | PROT_WRITE));
        open_and_close(path);
        syscall(SYS_brk, path);
        must_fault(path);
        sbrk(-page);
        must_fault(path);
    }
}

/* Calls that a busy thread makes on a shorter path. */
static void streams(void)
{
    FILE *stream = fopen("printed", "w"), *unwritable = fopen("printed", "r");
    for (int i = 0; i < SMALL_WRITES; i++) {
        MUST(fprintf(stream, "%05d", i) == 5 && printf("%04d", i) == 4);
        MUST(fprintf(unwritable, "%d", i) < 0 && fcntl(fileno(stream), F_GETFL) >= 0);
        MUST(fcntl(-1, F_GETFD) < 0 && !fseek(stream, 0, SEEK_END));
    }
}

__attribute__((noinline)) static void *lock_first(void *lock)
{
    MUST(!pthread_mutex_lock(lock) && !pthread_mutex_unlock(lock));
    return NULL;
}

/* The main thread has made many records by the time that it is the second to take each lock. */
static void locks(void)
{
    char name[32];
    for (int i = 0; i < 100; i++)
        MUST(access(numbered(name, "f", i), F_OK) < 0);
    for (int i = 0; i < 3; i++) {
        pthread_t thread;
        pthread_mutex_t *lock = calloc(1, sizeof *lock);
        MUST(!pthread_create(&thread, NULL, lock_first, lock) && !pthread_join(thread, NULL));
        MUST(!pthread_mutex_lock(lock) && !pthread_mutex_unlock(lock));
    }
}

int main(int argc, char **argv)
{
    static const struct named_case cases[] = {
        {"walk", walk},
        {"killed", killed},
        {"company", company},
        {"twice", twice},
        {"two_folders", two_folders},
        {"pause", with_pause},
        {"unusual", unusual},
        {"hang", hang},
        {"pages_go", pages_go},
        {"streams", streams},
        {"locks", locks},
        {0},
    };
    return run_case(cases, argc, argv);
}
