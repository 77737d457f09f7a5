/* Functions whose address the program holds. Pointers must keep comparing equal, so all who get the
 * address get one shared thunk, and only if the real one cannot turn up. For use during a visit. */
#ifndef CPROF_PRELOAD_HOOK_ADDRESS_H
#define CPROF_PRELOAD_HOOK_ADDRESS_H

#include "preload/hook/function.h"

/* Whether the module's code does nothing with this GOT slot but call and jump through it. */
bool address_is_only_called(struct module *module, const void *slot);

/* Whether it calls or jumps through it at all. */
bool address_is_called(struct module *module, const void *slot);

/* The shared thunk of a chosen function. Notes a gap and returns NULL if it can have none. */
void *address_share(const struct reference *reference, const struct hook *model);

/* The shared thunk that stands for this address already, or NULL. An IFUNC's target may serve
 * several functions, so it is found only `with_indirect`. */
void *address_shared_thunk(const void *address, bool with_indirect);

/* Whether any function has had a shared thunk. */
bool address_any_shared(void);

void address_forget(struct module *module);

#endif
