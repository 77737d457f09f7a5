/* Uses stdio in the way that its argument names. */
#include <locale.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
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

static void cut_short(void)
{
    FILE *file = fopen("link", "w");
    fputs("123456789\n", file);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, 4});
    fclose(file);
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
    MODE(piped);
    return !strcmp(mode, "cancelled") && cancelled();
}
