/* Aiming the jumps and references of code that --inside has moved. */
#include "preload/arch/moved.h"

const size_t arch_jump_bytes = 5;
const uintptr_t arch_jump_reach_bytes = INT32_MAX;

bool arch_link(uint8_t *place, uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - (uintptr_t)place);
    int32_t field = (int32_t)distance;
    __builtin_memcpy(place, &field, sizeof field);
    return field == distance;
}

void arch_write_jump(uint8_t *bytes, uintptr_t from, uintptr_t target)
{
    int32_t field = (int32_t)(target - from - arch_jump_bytes);
    *bytes = 0xe9;
    __builtin_memcpy(bytes + 1, &field, sizeof field);
}
