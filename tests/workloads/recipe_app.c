/* The ./app of docs/recipes.md. RECIPE names the function that it runs, and ROUNDS scales it. */
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

#ifndef RECIPE
#define RECIPE save_journal
#endif
#ifndef ROUNDS
#define ROUNDS 20
#endif

static pthread_mutex_t accounts = PTHREAD_MUTEX_INITIALIZER, ledger = PTHREAD_MUTEX_INITIALIZER;
static pthread_barrier_t both;

void save_journal(void)
{
    int fd = open("journal", O_WRONLY | O_CREAT, 0600);
    for (int i = 0; i < ROUNDS && write(fd, "x", 1) == 1; i++)
        close(open("missing.conf", O_RDONLY));
    fdatasync(fd);
    close(fd);
}

static void *post(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        pthread_mutex_lock(&accounts);
        usleep(1000);
        pthread_mutex_unlock(&accounts);
    }
    return unused;
}

static void *cross(void *first)
{
    pthread_mutex_lock(first);
    pthread_barrier_wait(&both);
    pthread_mutex_lock(first == &accounts ? &ledger : &accounts);
    return NULL;
}

static void on_two_threads(void *(*work)(void *))
{
    pthread_t other;
    pthread_barrier_init(&both, NULL, 2);
    pthread_create(&other, NULL, work, &accounts);
    work(&ledger);
    pthread_join(other, NULL);
}

void contend(void)
{
    on_two_threads(post);
}

void deadlock(void)
{
    on_two_threads(cross);
}

void serve(void)
{
    while (!close(creat("ready", 0600)))
        usleep(10000);
}

int main(void)
{
    RECIPE();
    return 0;
}
