/* Aiming the jumps and references of code that --inside has moved. */
#include "preload/arch/moved.h"

#define B 0x14000000U

const size_t arch_jump_bytes = 4;
const uintptr_t arch_jump_reach_bytes = (1 << 27) - 4;

static bool fits(intptr_t value, unsigned bits)
{
    return value >> (bits - 1) == 0 || value >> (bits - 1) == -1;
}

static uint32_t jump_by(intptr_t words)
{
    return B | (words & 0x3ffffff);
}

bool arch_link(uint8_t *place, uintptr_t target)
{
    uint32_t *instruction = (uint32_t *)place;
    if (*instruction == B) {
        intptr_t words = (intptr_t)(target - (uintptr_t)place) / 4;
        *instruction = jump_by(words);
        return fits(words, 26);
    }
    intptr_t pages = (intptr_t)((target >> 12) - ((uintptr_t)place >> 12)); /* for an adrp */
    *instruction |= (pages & 3) << 29 | (pages >> 2 & 0x7ffff) << 5;
    return fits(pages, 21);
}

void arch_write_jump(uint8_t *bytes, uintptr_t from, uintptr_t target)
{
    uint32_t instruction = jump_by((intptr_t)(target - from) / 4);
    __builtin_memcpy(bytes, &instruction, sizeof instruction);
}
