/* Which catalog functions are traced, and so what each wrapper does. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_CHOICE_H
#define CPROF_PRELOAD_WRAP_CHOICE_H

#include <stdbool.h>

#include "common/format/catalog.h"

/* Whether the settings select the symbol's function. Also sets the symbol's mode in the gate. The
 * runtime must be ready. */
bool choice_selects(enum catalog_id symbol);

#endif
