#include "preload/arch/moved.h"

const uintptr_t arch_jump_reach_bytes = INT32_MAX;

bool arch_link(uint8_t *place, uintptr_t target)
{
    intptr_t distance = (intptr_t)(target - (uintptr_t)place);
    int32_t field = (int32_t)distance;
    __builtin_memcpy(place, &field, sizeof field);
    return field == distance;
}

size_t arch_write_jump(uint8_t *place, uintptr_t target)
{
    *place = 0xe9;
    arch_link(place + 1, target - sizeof(int32_t));
    return 1 + sizeof(int32_t);
}
