// Calls whose time or bytes a report could lose, or count twice. The first argument names one.
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <unistd.h>

static pthread_mutex_t stock = PTHREAD_MUTEX_INITIALIZER;
static void *volatile block;
static int ends[2];

static void *wait_for_stock(void *)
{
    pthread_mutex_lock(&stock);
    return nullptr;
}

static void *wait_for_data(void *)
{
    char byte;
    return read(ends[0], &byte, 1) < 0 ? ends : nullptr;
}

// Ends only when it is killed.
static void hang()
{
    pthread_t thread;
    pthread_mutex_lock(&stock);
    pthread_create(&thread, nullptr, wait_for_stock, nullptr);
    pthread_create(&thread, nullptr, wait_for_data, nullptr);
    pause();
}

extern "C" void small(int count)
{
    while (count--) {
        block = operator new(10);
        operator delete(block);
    }
}

extern "C" void large(int count)
{
    while (count--) {
        block = operator new[](1000);
        operator delete[](block);
        free(block = reallocarray(nullptr, 7, 1000));
    }
}

static void *feed(void *)
{
    for (int i = 0; i < 30; i++) {
        usleep(3000);
        if (write(ends[1], "x", 1) != 1)
            abort();
    }
    return nullptr;
}

// More long waits than a thread keeps slow calls, then one short piece of work.
static void idle_then_work()
{
    pthread_t thread;
    pthread_create(&thread, nullptr, feed, nullptr);
    int waits = 0;
    for (char bytes[30]; waits < 30;)
        waits += (int)read(ends[0], bytes, sizeof bytes);
    access("/", F_OK);
    pthread_join(thread, nullptr);
}

int main(int, char **argv)
{
    if (pipe(ends))
        return 1;
    if (!strcmp(argv[1], "hang"))
        hang();
    if (!strcmp(argv[1], "idle"))
        idle_then_work();
    if (!strcmp(argv[1], "allocate")) {
        small(3);
        large(5);
    }
}
