/* The general path of a catalog wrapper: everything that the inline path declines. */
#ifndef CPROF_PRELOAD_WRAP_GENERAL_H
#define CPROF_PRELOAD_WRAP_GENERAL_H

#include "common/format/catalog.h"
#include "preload/arch/arch.h"
#include "preload/record/probe_call.h"
#include "preload/wrap/call/call.h"

/* Sets up a call to `symbol`, whose arguments the caller has filled in as the symbol takes them. */
void wrap_prepare(struct wrap_call *call, enum catalog_id symbol, uintptr_t site,
                  uintptr_t position);

/* What comes before the real call, and what comes after it. Neither changes errno. */
void wrap_begin(struct wrap_call *call);
long wrap_end(struct wrap_call *call, long value);

/* All three, and the real call. With a `next`, that is called in place of the usual definition. */
long wrap_general(WORDS, enum catalog_id symbol, void *next, uintptr_t site, uintptr_t position);

/* Declares `call` in a hand-written wrapper, and begins it. */
#define WRAP_BEGIN(call, name, ...)                                                                \
    struct wrap_call call = {.arguments = {__VA_ARGS__}};                                          \
    wrap_prepare(&call, CATALOG_##name, WRAP_SITE(), ARCH_CALL_POSITION());                        \
    wrap_begin(&call)

/* Ends a call that began on the inline path, which leaves failures and surprises to this one. */
long wrap_resume(long a, long b, long c, long d, long value, enum catalog_id symbol,
                 struct probe_token token, uintptr_t position);

/* The same for one whose path is still to be named. */
long wrap_resume_on_path(long a, long b, long c, long d, long value, enum catalog_id symbol,
                         struct probe_token token, uintptr_t site, uintptr_t position);

/* Fails a prepared call whose function the system lacks. */
long wrap_unsupported(const struct wrap_call *call);

#endif
