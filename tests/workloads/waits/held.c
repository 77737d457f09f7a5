/* One thread waits in the way that the argument names. The other lets it go 20 ms after it has
 * fallen asleep. */
#include <fcntl.h>
#include <linux/futex.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/syscall.h>
#include <unistd.h>

uint32_t words[2];
pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static const char *mode;
static _Atomic int sleeper;
static int place;

static int is(const char *name)
{
    return !strcmp(mode, name);
}

static void await_sleep(void)
{
    char path[64], state = 0;
    while (!sleeper)
        usleep(500);
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", sleeper);
    while (state != 'S') {
        FILE *file = fopen(path, "r");
        if (fscanf(file, "%*[^)]) %c", &state) != 1 || fclose(file))
            abort();
    }
    usleep(20000);
}

static int lock_file(void)
{
    int file = open("guarded", O_RDWR | O_CREAT, 0600);
    if (is("flock") ? flock(file, LOCK_EX)
                    : fcntl(file, F_OFD_SETLKW, &(struct flock){.l_type = F_WRLCK}))
        abort();
    return file;
}

static void *wait_in_mode(void *unused)
{
    pthread_mutex_lock(&mutex);
    sleeper = gettid();
    if (is("futex"))
        syscall(SYS_futex, &words[place], FUTEX_WAIT_BITSET_PRIVATE, words[place], NULL, NULL, ~0);
    else if (is("flock") || is("fcntl"))
        lock_file();
    else
        pthread_cond_wait(&condition, &mutex);
    pthread_mutex_unlock(&mutex);
    return unused;
}

static void signal_condition(void)
{
    if (is("relock"))
        pthread_mutex_lock(&mutex);
    pthread_cond_signal(&condition);
    if (is("relock")) {
        await_sleep();
        pthread_mutex_unlock(&mutex);
    }
}

/* With "futex": both words, which of them is waited on, and its value at the wake. */
int main(int argc, char **argv)
{
    mode = argv[1];
    int file = is("flock") || is("fcntl") ? lock_file() : -1;
    if (argc == 6) {
        words[0] = (uint32_t)atol(argv[2]);
        words[1] = (uint32_t)atol(argv[3]);
        place = atoi(argv[4]);
    }
    pthread_t thread;
    pthread_create(&thread, NULL, wait_in_mode, NULL);
    await_sleep();
    if (argc == 6) {
        words[place] = (uint32_t)atol(argv[5]);
        syscall(SYS_futex, &words[place], FUTEX_WAKE_PRIVATE, 1);
    } else if (file >= 0) {
        close(file);
    } else {
        signal_condition();
    }
    return pthread_join(thread, NULL);
}
