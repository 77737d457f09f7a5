/* Exits while another thread goes on making calls. */
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

static sem_t started;

static void *call_for_ever(void *unused)
{
    while (!access("/", F_OK))
        sem_post(&started);
    return unused;
}

int main(void)
{
    pthread_t thread;
    return sem_init(&started, 0, 0) || pthread_create(&thread, NULL, call_for_ever, NULL) ||
           sem_wait(&started);
}
