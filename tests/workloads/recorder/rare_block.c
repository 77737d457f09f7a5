/* A scope, a recursive lock and a function that are hot and short, but for a rare sleep inside. */
#include <cprof.h>
#include <pthread.h>

void buffer_put(void);

pthread_mutex_t guard = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

int main(void)
{
    for (int i = 0; i < 1000000; i++) {
        CPROF_SCOPE("append");
        pthread_mutex_lock(&guard);
        pthread_mutex_lock(&guard);
        buffer_put();
        pthread_mutex_unlock(&guard);
        pthread_mutex_unlock(&guard);
    }
    return 0;
}
