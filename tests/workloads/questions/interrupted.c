/* After a second thread has come and gone, a handler that makes calls interrupts the main thread's
 * calls again and again. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
    (void)number;
    (void)!access("/", F_OK);
    signals++;
}

static void *look(void *unused)
{
    (void)!access("/", F_OK);
    return unused;
}

int main(void)
{
    pthread_t thread;
    pthread_create(&thread, NULL, look, NULL);
    pthread_join(thread, NULL);
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    while (signals < 100) {
        void *volatile block = malloc(1);
        free(block);
    }
    signal(SIGALRM, SIG_IGN);
    return 0;
}
