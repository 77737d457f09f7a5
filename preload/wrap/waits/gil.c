/* Where the GIL lies differs between versions, and from 3.12 an interpreter may have its own. Its
 * shape is the same from 3.9 to 3.14, so it is known by that and by who waits for it. */
#include "preload/wrap/waits/gil.h"

#include <dlfcn.h>
#include <pthread.h>

#include "preload/sys/elf.h"
#include "preload/thread/readable.h"

/* The end of CPython's struct _gil_runtime_state. */
struct gil {
    unsigned long interval_us;
    const void *last_holder;
    int locked;
    unsigned long switches;
    pthread_cond_t released;
    pthread_mutex_t mutex;
    pthread_cond_t switched; /* a thread that was made to let go waits here for the next holder */
    pthread_mutex_t switch_mutex;
};

static const struct gil *latest;

static NOINLINE bool is_interpreter(uintptr_t code)
{
    static const char name[] = "PyEval_RestoreThread";
    struct dl_find_object found;
    if (_dl_find_object((void *)code, &found))
        return false;
    struct elf_symbols symbols;
    elf_symbols_init(&symbols, found.dlfo_link_map);
    return elf_lookup(&symbols, name, elf_gnu_hash(name), NULL);
}

/* The waiter holds the mutex, so the GIL cannot be let go meanwhile. */
static bool looks_held(const struct gil *gil)
{
    enum { SMALLEST_PAGE = 4096 };
    if ((uintptr_t)&gil->released % SMALLEST_PAGE < offsetof(struct gil, released)) {
        readable_doubt();
        if (!readable_bytes(gil, offsetof(struct gil, released)))
            return false;
    }
    return gil->locked == 1 && (uintptr_t)gil->last_holder >= SMALLEST_PAGE &&
           gil->interval_us <= UINT32_MAX;
}

bool gil_is_awaited(const struct wrap_call *call)
{
    uintptr_t condition = (uintptr_t)call->arguments[0];
    if (LIKELY((uintptr_t)call->arguments[1] != condition + sizeof(pthread_cond_t)))
        return false;
    const struct gil *known = __atomic_load_n(&latest, __ATOMIC_RELAXED);
    if (call->probe.op == CATALOG_pthread_cond_wait)
        return known && condition == (uintptr_t)&known->switched;
    const struct gil *gil = (const struct gil *)(condition - offsetof(struct gil, released));
    if (call->probe.op != CATALOG_pthread_cond_timedwait || !looks_held(gil) ||
        (gil != known && !is_interpreter(arch_real_site(call->probe.site))))
        return false;
    __atomic_store_n(&latest, gil, __ATOMIC_RELAXED);
    return true;
}
