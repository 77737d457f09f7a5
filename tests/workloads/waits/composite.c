/* Calls, once each, functions that block in system calls which libc makes for itself. */
#include <aio.h>
#include <dirent.h>
#include <fcntl.h>
#include <fts.h>
#include <glob.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>
#include <wordexp.h>

static pthread_once_t once = PTHREAD_ONCE_INIT;
static once_flag flag = ONCE_FLAG_INIT;
static pthread_t second;
static _Atomic pid_t second_tid;
static void (*enter)(void);

static void *come_second(void *unused)
{
    second_tid = gettid();
    enter();
    return unused;
}

/* Ends once another thread sleeps until it has. */
static void initialise(void)
{
    second_tid = 0;
    pthread_create(&second, NULL, come_second, NULL);
    for (char path[64], text[64] = ""; !strstr(text, "futex"); usleep(1000)) {
        snprintf(path, sizeof path, "/proc/self/task/%d/wchan", second_tid);
        int file = open(path, O_RDONLY);
        if (file >= 0 && read(file, text, sizeof text - 1) >= 0)
            close(file);
    }
}

static void by_posix(void)
{
    pthread_once(&once, initialise);
}

static void by_c11(void)
{
    call_once(&flag, initialise);
}

int main(void)
{
    for (int i = 0; i < 2; i++) {
        enter = i ? by_c11 : by_posix;
        enter();
        pthread_join(second, NULL);
        enter();
    }
    glob_t paths;
    wordexp_t words;
    struct dirent **entries;
    char byte;
    struct aiocb request = {.aio_fildes = open("/dev/zero", O_RDONLY),
                            .aio_lio_opcode = LIO_READ,
                            .aio_buf = &byte,
                            .aio_nbytes = 1};
    FTS *tree = fts_open((char *[]){".", NULL}, FTS_PHYSICAL, NULL);
    return !fts_children(tree, 0) || !fts_read(tree) || glob(".", 0, NULL, &paths) ||
           wordexp("~", &words, 0) || scandirat(AT_FDCWD, ".", &entries, NULL, NULL) < 0 ||
           lio_listio(LIO_WAIT, (struct aiocb *[]){&request}, 1, NULL);
}
