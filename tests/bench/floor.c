/* The least that timing each call can cost a program: preloaded, this adds two clock reads, a count
 * and a total to each outermost call. sections/floor.py writes the list of functions. */
#include <dlfcn.h>
#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

#include "machine.h"

/* No listed function takes more than these six words, and none takes or gives a float. */
#define WORDS long a, long b, long c, long d, long e, long f
typedef long function(WORDS);

/* Exported, so that the compiler keeps the stores. */
__thread struct {
    uint64_t calls, ticks;
    uintptr_t open_position; /* of the outermost call, or 0. A jump may leave it behind */
} floor_tally __attribute__((tls_model("initial-exec")));

static __attribute__((noinline, cold)) function *find(function **next, const char *name)
{
    int error = errno;
    void *found = dlsym(RTLD_NEXT, name);
    if (!found) /* RTLD_NEXT does not search what a plug-in has brought in */
        found = dlsym(dlopen("libstdc++.so.6", RTLD_LAZY | RTLD_NOLOAD) ?: RTLD_NEXT, name);
    if (!found)
        abort();
    __atomic_store_n(next, (function *)found, __ATOMIC_RELAXED);
    errno = error;
    return (function *)found;
}

static inline __attribute__((always_inline)) long timed(WORDS, function *real, uintptr_t position)
{
    if (position < floor_tally.open_position)
        return real(a, b, c, d, e, f);
    floor_tally.open_position = position;
    uint64_t start_ticks = arch_ticks();
    long result = real(a, b, c, d, e, f);
    floor_tally.ticks += arch_ticks() - start_ticks;
    floor_tally.calls++;
    floor_tally.open_position = 0;
    return result;
}

#define WRAP(name)                                                                                 \
    static function *next_##name;                                                                  \
    function wrap_##name __asm__(#name);                                                           \
    long wrap_##name(WORDS)                                                                        \
    {                                                                                              \
        function *real = __atomic_load_n(&next_##name, __ATOMIC_RELAXED);                          \
        return timed(a, b, c, d, e, f, real ?: find(&next_##name, #name), ARCH_CALL_POSITION());   \
    }

#ifdef FUNCTIONS
#include FUNCTIONS
#else
WRAP(malloc) /* for the linters */
#endif
