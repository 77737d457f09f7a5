/* Reading and writing x86-64 instructions. */
#include "preload/arch/slot_calls.h"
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

typedef uint8_t vector __attribute__((vector_size(16), aligned(1), may_alias));
typedef char mask __attribute__((vector_size(16)));

/* `modrm` may be the byte that makes an operand relative to rip. A comparison with a constant ends
 * one byte later than is assumed here, so testing a weak function for NULL marks no slot. */
static inline uintptr_t operand_address(const uint8_t *modrm)
{
    int32_t displacement;
    __builtin_memcpy(&displacement, modrm + 1, sizeof displacement);
    return (uintptr_t)modrm + 5 + (uintptr_t)(intptr_t)displacement;
}

static inline bool is_slot_call(const uint8_t *modrm)
{
    return modrm[-1] == OPCODE_INDIRECT && (*modrm == MODRM_CALL || *modrm == MODRM_JUMP);
}

static inline void note_operand(struct code_marks *marks, const uint8_t *modrm)
{
    uintptr_t address = operand_address(modrm);
    if (address - marks->got < marks->got_bytes) {
        if (address % sizeof(void *) == 0)
            code_mark(marks, address + is_slot_call(modrm));
    } else if ((address - marks->code < marks->code_bytes) & (modrm[-1] == OPCODE_LEA)) {
        code_mark(marks, address);
    }
}

/* A bit for each of 16 bytes that could be such an operand, of a lea or with a displacement whose
 * third byte is one of the `spread` + 1 from `lowest`. Few other bytes pass. */
__attribute__((target("sse2"))) static inline uint64_t sift(const uint8_t *bytes, uint8_t lowest,
                                                            uint8_t spread)
{
    vector opcodes = *(const vector *)(bytes - 1), thirds = *(const vector *)(bytes + 3) - lowest;
    return (uint16_t)__builtin_ia32_pmovmskb128(
        (mask)(((*(const vector *)bytes & 0xc7) == 0x05) &
               ((opcodes == OPCODE_LEA) | (thirds <= spread))));
}

/* Tries every byte, so that it need not know where instructions begin. It runs only inside calls to
 * the loader, whose callers expect no vector register to last. */
__attribute__((target("sse2"))) void arch_scan_code(struct code_marks *marks, const uint8_t *code,
                                                    size_t size)
{
    uint8_t spread = marks->got_bytes >> 16 < 250 ? (marks->got_bytes >> 16) + 2 : 255;
    const uint8_t *at = code + 1, *end = code + size;
    for (; at + 68 <= end; at += 64) {
        uint8_t lowest = (uint8_t)((marks->got - (uintptr_t)at - 69) >> 16);
        uint64_t found = sift(at, lowest, spread) | sift(at + 16, lowest, spread) << 16 |
                         sift(at + 32, lowest, spread) << 32 | sift(at + 48, lowest, spread) << 48;
        for (; found; found &= found - 1)
            note_operand(marks, at + __builtin_ctzll(found));
    }
    for (; at + 5 <= end; at++)
        if ((*at & 0xc7) == 0x05)
            note_operand(marks, at);
}

__attribute__((target("sse2"))) struct slot_call arch_next_slot_call(const uint8_t *code,
                                                                     const uint8_t *end)
{
    const uint8_t *at = code + 1;
    for (; at + 16 <= end; at += 16) {
        vector opcodes = *(const vector *)(at - 1), modrms = *(const vector *)at;
        if (__builtin_ia32_pmovmskb128((mask)((opcodes == OPCODE_INDIRECT) &
                                              ((modrms == MODRM_CALL) | (modrms == MODRM_JUMP)))))
            break;
    }
    for (; at + 5 <= end; at++)
        if (is_slot_call(at))
            return (struct slot_call){at + 1, operand_address(at)};
    return (struct slot_call){0};
}
