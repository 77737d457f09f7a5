/* Keeps the addresses of many functions with long names, as an interpreter does. */
#include <pthread.h>
#include <sys/prctl.h>
#include <unistd.h>

void *table[] = {pthread_mutex_lock,         pthread_mutex_unlock,      pthread_mutex_trylock,
                 pthread_mutex_timedlock,    pthread_rwlock_rdlock,     pthread_rwlock_wrlock,
                 pthread_rwlock_unlock,      pthread_rwlock_tryrdlock,  pthread_rwlock_trywrlock,
                 pthread_rwlock_timedrdlock, pthread_rwlock_timedwrlock};

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char byte;
    return write(STDOUT_FILENO, "done\n", 5) != 5 || read(STDIN_FILENO, &byte, 1) < 0;
}
