/* Instructions that call or jump through a word of memory, which they name by its distance. */
#ifndef CPROF_PRELOAD_ARCH_SLOT_CALLS_H
#define CPROF_PRELOAD_ARCH_SLOT_CALLS_H

#include <stdint.h>

struct slot_call {
    const uint8_t *distance; /* an int32_t in the instruction, perhaps not aligned; NULL for none */
    uintptr_t slot;
};

/* The first that lies wholly from `code` to `end`. It does not know where instructions begin, so
 * trust it only if `slot` is a known one. Uses vector registers, as arch_scan_code() does. */
__attribute__((visibility("hidden"))) struct slot_call arch_next_slot_call(const uint8_t *code,
                                                                           const uint8_t *end);

#endif
