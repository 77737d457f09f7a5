#include "preload/thread/end_key.h"

#include <pthread.h>

#include "preload/arch/arch.h"
#include "preload/profile/gap.h"
#include "preload/sys/attachment.h"

/* glibc keeps these keys' values in the thread itself; later ones would take calloc. */
enum { KEYS_WITHOUT_CALLOC = 32 };

static LASTING pthread_key_t key;
static LASTING bool has_key;
static LASTING void (*callback)(void);

static void destroy(void *value)
{
    /* Set again, it runs once more, after all the others. */
    if (value == &key || pthread_setspecific(key, &key))
        callback();
}

/* Ours is the last of the cheap keys, so that the program's get the numbers that they have alone:
 * some programs use key 0 without having made it. */
void end_key_take(void (*on_end)(void))
{
    if (callback)
        return;
    callback = on_end;
    pthread_key_t made[KEYS_WITHOUT_CALLOC];
    int count = 0;
    while (count < KEYS_WITHOUT_CALLOC && !pthread_key_create(&made[count], destroy))
        if (made[count++] >= KEYS_WITHOUT_CALLOC - 1)
            break;
    has_key = count && made[count - 1] < KEYS_WITHOUT_CALLOC;
    if (has_key)
        key = made[--count];
    while (count)
        pthread_key_delete(made[--count]);
}

static void set_value(void *value)
{
    pthread_setspecific(key, value);
}

void end_key_watch(void)
{
    /* A forked child has its parent's value, and would pay a page fault for a call into libc. */
    static THREAD_LOCAL bool is_watched;
    if (!is_watched && __atomic_load_n(&has_key, __ATOMIC_RELAXED))
        arch_call_saving_vectors(set_value, &has_key);
    is_watched = true;
}

bool end_key_give_up(void)
{
    if (!__atomic_exchange_n(&has_key, false, __ATOMIC_RELAXED))
        return false;
    gap_note(GAP_UNTIMED_CALLS, "ends of threads",
             "the program needed every pthread key, so later threads' ends were not seen");
    return !pthread_key_delete(key);
}
