/* Uses stdio in the way that its argument names. */
#include <errno.h>
#include <fcntl.h>
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wchar.h>

static __attribute__((noinline)) void fill(FILE *file)
{
    for (int i = 0; i < 2500; i++)
        fputs("123456789\n", file);
}

static void round_trip(void)
{
    FILE *file = fopen("link", "w+");
    fill(file);
    rewind(file);
    while (getc(file) != EOF) {
    }
    fputs("end", file);
    fclose(file);
}

static void wide(void)
{
    setlocale(LC_ALL, "C.UTF-8");
    FILE *file = fopen("link", "w");
    for (int i = 0; i < 3000; i++)
        fputwc(0xe9, file);
    fclose(file);
}

/* Both processes write the buffer as they exit. */
static void unflushed(void)
{
    fputs("twice\n", fopen("link", "a"));
    if (fork())
        wait(NULL);
}

static void left_over(void)
{
    fputs("over\n", fopen("link", "w"));
    fputs("left\n", stdout);
}

static void left_over_wide(void)
{
    fputws(L"over\n", fopen("link", "w"));
    fputws(L"left\n", stdout);
}

static void cut_short_in(const char *mode)
{
    FILE *file = fopen("link", mode);
    fputs("123456789\n", file);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4});
    if (!fflush(file) || errno != EFBIG || !ferror(file))
        abort();
    fclose(file);
}

static void cut_short(void)
{
    cut_short_in("w");
}

static void cut_short_uncancellable(void)
{
    cut_short_in("wc");
}

static int pipe_ends[2];

static void empty_pipe(int signal_number)
{
    static char bytes[1 << 20];
    (void)signal_number;
    if (read(pipe_ends[0], bytes, sizeof bytes) <= 0)
        abort();
}

/* Each write fills the pipe, and the signal which that raises empties it for the next. */
static void in_three_parts(void)
{
    static char bytes[1 << 20];
    if (pipe(pipe_ends))
        abort();
    size_t size = 3 * (size_t)fcntl(pipe_ends[1], F_SETPIPE_SZ, 1 << 16);
    FILE *file = fdopen(pipe_ends[1], "w");
    signal(SIGIO, empty_pipe);
    fcntl(pipe_ends[0], F_SETOWN, getpid());
    fcntl(pipe_ends[0], F_SETFL, O_ASYNC);
    fcntl(pipe_ends[1], F_SETFL, O_NONBLOCK);
    setbuf(file, NULL);
    if (fwrite(bytes, 1, size, file) != size)
        abort();
}

static void piped(void)
{
    FILE *file = popen("echo 1234", "r");
    while (getc(file) != EOF) {
    }
    pclose(file);
}

static void *read_on(void *file)
{
    getc(file);
    return NULL;
}

static int cancelled(void)
{
    int ends[2];
    pthread_t thread;
    void *result;
    FILE *file = pipe(ends) ? NULL : fdopen(ends[0], "r");
    pthread_create(&thread, NULL, read_on, file);
    pthread_cancel(thread);
    pthread_join(thread, &result);
    return result != PTHREAD_CANCELED || ftrylockfile(file);
}

int main(int argc, char **argv)
{
    const char *mode = argv[argc - 1];
#define MODE(name)                                                                                 \
    if (!strcmp(mode, #name))                                                                      \
    name()
    MODE(round_trip);
    MODE(wide);
    MODE(unflushed);
    MODE(left_over);
    MODE(left_over_wide);
    MODE(cut_short);
    MODE(cut_short_uncancellable);
    MODE(in_three_parts);
    MODE(piped);
    return !strcmp(mode, "cancelled") && cancelled();
}
