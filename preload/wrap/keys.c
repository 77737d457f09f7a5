/* The library has one pthread key, and hands it over to a program that needs them all.
 * Python is seen to start by the key that it makes. */
#include <errno.h>
#include <pthread.h>

#include "preload/profile/gate.h"
#include "preload/python/interpreter.h"
#include "preload/record/records/index.h"
#include "preload/runtime/runtime.h"
#include "preload/thread/bare_child.h"
#include "preload/thread/end_key.h"
#include "preload/thread/lane.h"
#include "preload/wrap/call/next.h"

EXPORT int wrap_key_create(pthread_key_t *key,
                           void (*destructor)(void *)) __asm__("pthread_key_create");
int wrap_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    __typeof__(wrap_key_create) *create = next_of(CATALOG_pthread_key_create);
    if (gate.ready && !bare_is_caller() && !lane_locals.guard && python_note_key(key))
        record_python_started();
    int error = create(key, destructor);
    return error == EAGAIN && runtime_ready() && end_key_give_up() ? create(key, destructor)
                                                                   : error;
}
