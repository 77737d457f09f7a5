/* What the user chose for this run. Both are set as the runtime starts, and never change. */
#ifndef CPROF_PRELOAD_PROFILE_RUN_SETTINGS_H
#define CPROF_PRELOAD_PROFILE_RUN_SETTINGS_H

#include "common/settings/settings.h"
#include "common/store/outlets.h"
#include "preload/sys/compiler.h"

/* Its strings are our own copies. */
extern HIDDEN struct settings run_settings;

extern HIDDEN struct outlets run_outlets;

#endif
