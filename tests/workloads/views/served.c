/* For each line "COUNT SLEEP_US" of its input: COUNT failed calls on the file argv[1], one sleep,
 * and a line in answer. A second thread waits for a lock throughout. */
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

static pthread_mutex_t turnstile = PTHREAD_MUTEX_INITIALIZER;

static void *wait_in_line(void *unused)
{
    pthread_mutex_lock(&turnstile);
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t waiter;
    pthread_mutex_lock(&turnstile);
    pthread_create(&waiter, NULL, wait_in_line, NULL);
    pthread_setname_np(waiter, "waiter");
    for (;;) {
        char line[64] = "", *rest;
        if (argc < 2 || write(STDOUT_FILENO, "\n", 1) < 0 ||
            read(STDIN_FILENO, line, sizeof line - 1) <= 0)
            return 0;
        for (long count = strtol(line, &rest, 10); count > 0; count--)
            access(argv[1], F_OK);
        usleep(atol(rest));
    }
}
