/* Bookkeeping: what cprof learns from a call, recorded or not (enum catalog_effect). The runtime
 * must be ready. None of this changes errno. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_H

#include "preload/wrap/call.h"

/* The effects from DOES_OPEN to DOES_CHDIR. */
void file_effects_before(struct wrap_call *call);
void file_effects_after(struct wrap_call *call, bool succeeded);

/* Says that the program's exit handlers have begun to run. */
void file_effects_note_exit(void);

/* The effects from DOES_FORK to DOES_EXIT. */
void process_effects_before(struct wrap_call *call);
void process_effects_after(struct wrap_call *call, bool succeeded);

/* DOES_REAP and DOES_SIGNAL. */
void fate_effects_before(struct wrap_call *call);
void fate_effects_after(const struct wrap_call *call, bool succeeded);

/* The rest: changes to the conditions that cprof runs under. */
void host_effects_before(struct wrap_call *call);
void host_effects_after(struct wrap_call *call, bool succeeded);

#endif
