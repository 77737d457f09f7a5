/* Keeps a dlclose from unmapping tables while another thread reads them. Readers never wait: they
 * are turned away, and only from modules that could go. */
#ifndef CPROF_PRELOAD_UNWIND_UNLOADING_H
#define CPROF_PRELOAD_UNWIND_UNLOADING_H

#include <stdbool.h>

/* Call before a dlclose. It waits the few microseconds that readers need to finish. */
void unloading_begin(void);
void unloading_end(void);

/* Call in a forked child, which has lost the other threads. */
void unloading_forked(void);

/* Returns whether all modules are sure to stay until unloading_allow(), which must follow. */
bool unloading_hold(void);
void unloading_allow(void);

#endif
