#include "preload/python/lives.h"

#include "preload/sys/attachment.h"

uint32_t python_lives[1 << PYTHON_LIFE_BITS], python_deaths, python_era;
bool python_era_is_blind;
static bool has_left;

/* The interpreter's own destructor. It is set once, as another tool may have kept ours to call. */
static LASTING uintptr_t displaced;

void python_life_end(uintptr_t code)
{
    /* The release pairs with the acquire in python_life(), and the acquire with the release in
     * displace(). */
    __atomic_fetch_add(python_life_count(code), 1, __ATOMIC_ACQ_REL);
    /* Pairs with the acquire in python_trails_stamp(): no later trail rests on the old life. */
    __atomic_fetch_add(&python_deaths, 1, __ATOMIC_RELEASE);
    ((void (*)(uintptr_t))__atomic_load_n(&displaced, __ATOMIC_RELAXED))(code);
}

/* A signal can find a stale pointer in a frame that is half made. An object that is being taken
 * apart has no references, and one that has been freed has a link or nothing in their place. */
bool python_is_live(struct peek peek, uintptr_t code)
{
    const struct python_layout *layout = &peek.python->layout;
    if (!peek_holds(peek, code, layout->code_instructions ?: layout->code_lines + sizeof code) ||
        peek_word(code + PYTHON_OBJECT_TYPE) != peek.python->code_type)
        return false;
    /* From 3.14 the top 16 bits are flags. */
    uint64_t references = peek_word(code) << 16 >> 16;
    return references && references <= UINT32_MAX;
}

/* Returns whether ours is in place. Another tool's function may call ours, and so is left alone; as
 * is that of a second interpreter. */
static bool displace(struct peek peek)
{
    const struct python_interpreter *python = peek.python;
    uintptr_t slot = python_destructor_slot(python), own = peek_pointer(peek, slot), first = 0;
    if (own - python->start >= python->bytes || __atomic_load_n(&has_left, __ATOMIC_RELAXED))
        return own == (uintptr_t)python_life_end;
    if (!__atomic_compare_exchange_n(&displaced, &first, own, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED) &&
        first != own)
        return false;
    /* Pairs with the acquire in python_life_end(), which then finds `displaced` set. */
    return __atomic_compare_exchange_n((uintptr_t *)slot, &own, (uintptr_t)python_life_end, false,
                                       __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void python_lives_begin_era(struct peek peek)
{
    __atomic_store_n(&python_era_is_blind, !displace(peek), __ATOMIC_RELAXED);
    __atomic_fetch_add(&python_era, 1, __ATOMIC_RELAXED);
    __atomic_fetch_add(&python_deaths, 1, __ATOMIC_RELEASE); /* as in python_life_end() */
}

void python_lives_leave(void)
{
    __atomic_store_n(&has_left, true, __ATOMIC_RELAXED);
    if (!python_running)
        return;
    /* The interpreter may have been unloaded. */
    peek_doubt();
    struct peek peek = peek_begin();
    uintptr_t slot = python_destructor_slot(peek.python), ours = (uintptr_t)python_life_end;
    if (peek_pointer(peek, slot) == ours)
        __atomic_compare_exchange_n((uintptr_t *)slot, &ours, displaced, false, __ATOMIC_RELAXED,
                                    __ATOMIC_RELAXED);
}
