/* Reading and writing aarch64 instructions. */
#include "preload/arch/slot_calls.h"
#include "preload/arch/stubs.h"

extern __attribute__((visibility("hidden"))) char stub_late_entry[];

void arch_write_thunk(void *code, intptr_t word)
{
    struct late_thunk {
        uint32_t instructions[4];
        intptr_t word;
        const void *entry;
    };
    *(struct late_thunk *)code = (struct late_thunk){
        {
            0xf81f0ff0, /* str x16, [sp, -16]! */
            0x58000071, /* ldr x17, word */
            0x58000090, /* ldr x16, entry */
            0xd61f0200, /* br x16 */
        },
        word,
        stub_late_entry,
    };
}

static void note_address(struct code_marks *marks, uintptr_t address)
{
    if (address - marks->code < marks->code_bytes)
        code_mark(marks, address);
}

/* The 21 signed bits of an adr or adrp. */
static intptr_t distance(uint32_t instruction)
{
    return (intptr_t)((int32_t)(instruction << 8) >> 13) * 4 + (instruction >> 29 & 3);
}

/* Only the addresses that the code takes are found. It calls through a GOT slot by loading that
 * into a register, like any other reader, so no slot is marked as one that is only called. */
void arch_scan_code(struct code_marks *marks, const uint8_t *code, size_t size)
{
    uintptr_t pages[32] = {0};
    for (const uint8_t *at = code; at + 4 <= code + size; at += 4) {
        uint32_t instruction;
        __builtin_memcpy(&instruction, at, sizeof instruction);
        if ((instruction & 0x9f000000) == 0x90000000) /* adrp */
            pages[instruction & 31] = ((uintptr_t)at & ~4095UL) + distance(instruction) * 4096;
        else if ((instruction & 0x9f000000) == 0x10000000) /* adr */
            note_address(marks, (uintptr_t)at + distance(instruction));
        else if ((instruction & 0xffc00000) == 0x91000000) /* add of a constant */
            note_address(marks, pages[instruction >> 5 & 31] + (instruction >> 10 & 4095));
    }
}

/* There is no such instruction. */
struct slot_call arch_next_slot_call(const uint8_t *code, const uint8_t *end)
{
    (void)code;
    (void)end;
    return (struct slot_call){0};
}
