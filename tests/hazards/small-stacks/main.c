#include <fcntl.h>

#include "tests/hazards/hazard.h"

static void *work(void *last)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    volatile char ballast[6 << 10];
    for (size_t i = 0; i < sizeof ballast; i++)
        ballast[i] = 1;

    mark();
    free(malloc(100));
    pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
    close(open("./a/../relative", O_RDONLY));
    close(open("made", O_CREAT | O_WRONLY, 0600));
    if (write(1, "survived\n", 9) != 9)
        abort();
    if (last)
        exit(0);
    return NULL;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN);
    for (int last = 0; last < 2; last++)
        if (pthread_create(&thread, &attributes, work, last ? &thread : NULL) ||
            pthread_join(thread, NULL))
            return 1;
    return 2;
}
