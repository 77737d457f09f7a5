/* Keeps the names of descriptors right as the program makes, copies and closes them. */
#ifndef CPROF_PRELOAD_WRAP_EFFECTS_FILE_EFFECTS_H
#define CPROF_PRELOAD_WRAP_EFFECTS_FILE_EFFECTS_H

#include "preload/wrap/call/call.h"

/* Around the real call, recorded or not. The runtime must be ready. Neither changes errno. */
void file_effects_before(struct wrap_call *call);
void file_effects_after(struct wrap_call *call, bool succeeded);

/* Says that the program's exit handlers have begun to run. */
void file_effects_note_exit(void);

/* Names a descriptor that has just been opened by a path with this name, if it has one. */
void file_effects_note_open(int descriptor, file_name name, const char *path, long flags);

#endif
