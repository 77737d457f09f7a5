/* When modules get hooked. */
#ifndef CPROF_PRELOAD_HOOK_START_H
#define CPROF_PRELOAD_HOOK_START_H

#include <stdbool.h>

/* Whether hook_start() has run. */
bool start_is_done(void);

/* Says that this thread is about to call dlopen. */
void start_expect_modules(int mode);

/* Hooks what this thread's last dlopen brought, if nothing has announced that. It has returned. */
void start_catch_up(void);

/* Hooks any new modules, then runs `work`, in one visit. */
void start_visit(void (*work)(void *context), void *context);

#endif
