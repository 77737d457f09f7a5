#include <climits>

#include "tests/hazards/hazard.h"

static void farewell(const char *who)
{
    mark();
    free(malloc(40));
    puts(who);
}

struct Noisy {
    const char *name;
    ~Noisy()
    {
        farewell(name);
    }
};

static Noisy global{"static object"};
static thread_local Noisy local{"thread-local object"};
static pthread_key_t key;

/* Sets the key again each time, so that it runs in all four of glibc's rounds. */
static void drop_key(void *value)
{
    farewell("key");
    pthread_setspecific(key, value);
}
static_assert(PTHREAD_DESTRUCTOR_ITERATIONS == 4, "case.ini counts four rounds");

static void *work(void *argument)
{
    pthread_setspecific(key, &local);
    return argument;
}

int main()
{
    pthread_key_create(&key, drop_key);
    atexit([] { farewell("atexit"); });
    in_thread(work);
    local.name = "main's thread-local object";
    return 0;
}
