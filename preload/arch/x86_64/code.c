/* Reading and writing x86-64 instructions. */
#include "preload/arch/stubs.h"

extern __attribute__((visibility("hidden"))) char stub_late_entry[];

void arch_write_thunk(void *code, intptr_t word)
{
    struct late_thunk {
        uint8_t instructions[16];
        intptr_t word;
        const void *entry;
    };
    *(struct late_thunk *)code = (struct late_thunk){
        {
            0xf3, 0x0f, 0x1e, 0xfa, /* endbr64 */
            0xff, 0x35, 6, 0, 0, 0, /* push word(%rip) */
            0xff, 0x25, 8, 0, 0, 0, /* jmp *entry(%rip) */
        },
        word,
        stub_late_entry,
    };
}

enum { OPCODE_LEA = 0x8d, OPCODE_INDIRECT = 0xff, MODRM_CALL = 0x15, MODRM_JUMP = 0x25 };

/* `modrm` may be the byte that makes an operand relative to rip. A comparison with a constant ends
 * one byte later than is assumed here, so testing a weak function for NULL marks no slot. */
static inline void note_operand(struct code_marks *marks, const uint8_t *modrm)
{
    int32_t displacement;
    __builtin_memcpy(&displacement, modrm + 1, sizeof displacement);
    uintptr_t address = (uintptr_t)modrm + 5 + (uintptr_t)(intptr_t)displacement;
    if (address - marks->got < marks->got_bytes) {
        bool calls = modrm[-1] == OPCODE_INDIRECT && (*modrm == MODRM_CALL || *modrm == MODRM_JUMP);
        if (address % sizeof(void *) == 0)
            code_mark(marks, address + calls);
    } else if ((address - marks->code < marks->code_bytes) & (modrm[-1] == OPCODE_LEA)) {
        code_mark(marks, address);
    }
}

/* Tries every byte, eight at a time, so that it need not know where instructions begin. */
void arch_scan_code(struct code_marks *marks, const uint8_t *code, size_t size)
{
    const uint64_t each = 0x0101010101010101;
    size_t at = 1;
    for (; at + 12 <= size; at += 8) {
        uint64_t bytes;
        __builtin_memcpy(&bytes, code + at, sizeof bytes);
        uint64_t differences = (bytes & 0xc7 * each) ^ 0x05 * each;
        uint64_t found = ~(((differences & 0x7f * each) + 0x7f * each) | differences) & 0x80 * each;
        for (; found; found &= found - 1)
            note_operand(marks, code + at + __builtin_ctzll(found) / 8);
    }
    for (; at + 5 <= size; at++)
        if ((code[at] & 0xc7) == 0x05)
            note_operand(marks, code + at);
}
