/* The library has one pthread key, and hands it over to a program that needs them all. */
#include <errno.h>
#include <pthread.h>

#include "preload/runtime/runtime.h"
#include "preload/thread/end_key.h"
#include "preload/wrap/call/next.h"

EXPORT int wrap_key_create(pthread_key_t *key,
                           void (*destructor)(void *)) __asm__("pthread_key_create");
int wrap_key_create(pthread_key_t *key, void (*destructor)(void *))
{
    __typeof__(wrap_key_create) *create = next_of(CATALOG_pthread_key_create);
    int error = create(key, destructor);
    return error == EAGAIN && runtime_ready() && end_key_give_up() ? create(key, destructor)
                                                                   : error;
}
