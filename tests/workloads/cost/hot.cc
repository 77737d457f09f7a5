// hot MODE ROUNDS: makes far more cheap calls than a small budget pays for, and a few that matter.
#include <fcntl.h>
#include <pthread.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

static void *volatile block;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static void churn(long rounds)
{
    for (long i = 0; i < rounds; i++) {
        free(block = malloc(24));
        delete static_cast<long *>(block = new long);
        pthread_mutex_lock(&mutex);
        pthread_mutex_unlock(&mutex);
    }
}

static void *take_mutex(void *)
{
    pthread_mutex_lock(&mutex);
    pthread_mutex_unlock(&mutex);
    return nullptr;
}

static void make_a_thread_wait()
{
    pthread_t thread;
    pthread_mutex_lock(&mutex);
    pthread_create(&thread, nullptr, take_mutex, nullptr);
    // glibc leaves 2 in the word once a thread has queued.
    while (__atomic_load_n(&mutex.__data.__lock, __ATOMIC_RELAXED) != 2)
        usleep(1000);
    pthread_mutex_unlock(&mutex);
    pthread_join(thread, nullptr);
}

static void write_log(int lines)
{
    int log = open("log", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < lines; i++)
        if (write(log, "line\n", 5) != 5)
            exit(1);
    close(log);
}

static void look_for_files(long count)
{
    char path[32];
    for (long i = 0; i < count; i++) {
        snprintf(path, sizeof path, "/absent-%ld", i);
        if (!access(path, F_OK))
            exit(1);
    }
}

static void read_again_and_again(const char *path, long rounds)
{
    struct stat status;
    char byte;
    for (long i = 0; i < rounds; i++) {
        int file = openat(AT_FDCWD, path, O_RDONLY);
        if (read(file, &byte, 1) != 1 || close(file) || stat(path, &status) ||
            !stat("absent", &status) || errno != ENOENT)
            exit(1);
    }
}

int main(int, char **argv)
{
    long rounds = atol(argv[2]);
    // With many names in the running, one may need thousands of calls to earn its own.
    int lines = 8000;
    if (!strcmp(argv[1], "files")) {
        look_for_files(rounds);
    } else if (!strcmp(argv[1], "walk")) {
        read_again_and_again(argv[0], rounds);
    } else {
        churn(rounds);
        make_a_thread_wait();
        lines = 1000;
    }
    write_log(lines);
    if (!strcmp(argv[1], "forks") && !fork())
        churn(rounds);
    wait(nullptr);
}
