#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { FORKS = 150 };
static volatile sig_atomic_t forks, failures, in_child;

static void arm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 200}, NULL);
}

static void on_alarm(int signal)
{
    int status = signal;
    pid_t child = _Fork();
    if (!child) {
        in_child = 1;
        return;
    }
    waitpid(child, &status, 0);
    failures += status != 0;
    if (++forks < FORKS)
        arm();
}

int main(void)
{
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm}, NULL);
    arm();
    while (forks < FORKS && !in_child) {
        pthread_mutex_lock(&lock);
        pthread_mutex_unlock(&lock);
    }
    if (in_child)
        _exit(0);
    printf("children that failed: %d\n", failures);
    return 0;
}
