#include <pthread.h>

#include "tests/hazards/hazard.h"

static void *work(void *argument)
{
    mark();
    return argument;
}

int main(void)
{
    mark();
    pthread_key_t first, key;
    pthread_key_create(&first, NULL);
    int count = 1;
    while (!pthread_key_create(&key, NULL))
        count++;
    printf("first %u, with %p; %d in all\n", first, pthread_getspecific(first), count);
    pthread_t thread;
    return pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL);
}
