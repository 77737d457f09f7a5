/* Takes a POSIX mutex very often, and a C11 one now and then. */
#include <pthread.h>
#include <threads.h>

int main(void)
{
    pthread_mutex_t hot = PTHREAD_MUTEX_INITIALIZER;
    mtx_t rare;
    mtx_init(&rare, mtx_plain);
    for (int i = 0; i < 100; i++) {
        mtx_lock(&rare);
        mtx_unlock(&rare);
        for (int j = 0; j < 4000; j++) {
            pthread_mutex_lock(&hot);
            pthread_mutex_unlock(&hot);
        }
    }
    return 0;
}
