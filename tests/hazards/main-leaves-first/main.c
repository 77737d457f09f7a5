#include "tests/hazards/hazard.h"

static pthread_t main_thread;

static void at_exit(void)
{
    mark();
    puts("atexit");
}

static void *survivor(void *argument)
{
    void *result;
    pthread_join(main_thread, &result);
    mark();
    in_thread(mark_routine);
    printf("main left with \"%s\"\n", (char *)result);
    return argument;
}

int main(void)
{
    pthread_t thread;
    main_thread = pthread_self();
    atexit(at_exit);
    mark();
    pthread_create(&thread, NULL, survivor, NULL);
    pthread_exit("goodbye");
}
