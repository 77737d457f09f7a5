/* Where the static thunks lead: stub_enter() for the usual call, by hand. An untimed call is bound
 * by its loads and stores, and compiled code has more registers to save, and a call and a return.
 *
 * It does what fast_enter() and enter_inline() do, for a call that has no size, is no tail call,
 * and has a record with a stub. Any other is left to C before it has been counted.
 * It begins with rsp at the hook (see stubs.S), and saves registers in the red zone. */
#include "preload/arch/x86_64/notes.h"
#include "preload/arch/assembly.h"
#include "preload/arch/recorder_layout.h"
#include "preload/arch/stubs.h"

#define POSITION 16(%rsp)
#define SITE 8(%rsp)
#define HOOK (%rsp)
#define TARGET -8(%rsp)
#define NEXT -16(%rsp)

    .macro save register, at
    mov \register, \at(%rsp)
    .cfi_rel_offset \register, \at
    .endm

    .macro restore register, at
    mov \at(%rsp), \register
    .cfi_restore \register
    .endm

    .macro scratch action
    \action %rax, -24
    \action %rcx, -32
    \action %rdx, -40
    \action %rsi, -48
    \action %rdi, -56
    \action %r8, -64
    .endm

    .macro leave_to entry
    .cfi_remember_state
    scratch restore
    jmp \entry
    .cfi_restore_state
    .endm

/* Sets NEXT for the record in rdi and the site in r8. return_stub_home() goes into eax, so that the
 * jump need not wait for the record's stub in edx. */
    .macro take_stub path
    mov %r8d, %eax
    shr $HOME_SITE_SHIFT, %eax
    and $HOME_STUBS - 1, %eax
    add $ORDERED_STUBS, %eax
    mov AT_RECORD_COUNTDOWN_WORD(%rdi), %edx
    shr $8, %edx
    cmp %edx, %eax
    jne .Laway_\path
.Lchosen_\path:
    shl $3, %eax
    lea stub_pool(%rip), %rdx
    lea (%rdx,%rax,STUB_BYTES / 8), %rdx
    mov %rdx, NEXT
    /* The record is in the profile: another process must not choose where this one returns. */
    imul $STUB_SITE_BYTES / 8, %eax, %eax
    lea stub_sites(%rip), %rdx
    cmp (%rdx,%rax), %r8
    jne .Lrelease_unusual
    .endm

/* The rare half of that. Now and then, stub_enter() tries to move the site home. */
    .macro away_from_home path
.Laway_\path:
    cmp $STUB_COUNT, %edx
    jae .Lrelease_unusual
    mov AT_RECORD_CALLS(%rdi), %eax
    inc %eax
    test $HOT_CALLS - 1, %eax
    jz .Lrelease_unusual
    mov %edx, %eax
    jmp .Lchosen_\path
    .endm

    .text
    .balign 64
    hidden stub_quick_entry
    .cfi_startproc
    .cfi_def_cfa_offset 16
    scratch save

    /* The hook: edi is its op. */
    imul $HOOK_BYTES, HOOK, %rax
    lea stub_hooks(%rip), %rdx
    mov AT_HOOK_TARGET(%rdx,%rax), %rcx
    mov %rcx, TARGET
    mov AT_HOOK_OP(%rdx,%rax), %edi
    cmp $LAYOUT_HOOK_PASSES, %edi
    je .Lpass
    cmpb $0, AT_HOOK_SIZE_MASK(%rdx,%rax)
    jne .Lunusual

    cmpb $0, gate + AT_GATE_FAST(%rip)
    je .Lslowly
    mov gate + AT_GATE_PAUSED(%rip), %rax
    mov (%rax), %eax
    or gate + AT_GATE_INTERPRETER_BYTES(%rip), %rax
    jnz .Lslowly

    /* fast_acquire(): rsi is the lane. */
    mov lane_locals@gottpoff(%rip), %rsi
    mov %fs:AT_LOCALS_FAST(%rsi), %rsi
    cmpq $0, AT_LANE_BUSY(%rsi)
    jne .Lslowly
    lea POSITION, %rax
    mov %rax, AT_LANE_BUSY(%rsi)
    cmpq $0, AT_LANE_DETOUR(%rsi)
    jne .Lrelease_slowly

    /* rcx is the top frame. The one above it counts for nothing until it has a record. */
    mov AT_LANE_TOP(%rsi), %rcx
    cmp AT_FRAME_STACK_POINTER(%rcx), %rax
    jae .Lrelease_unusual
    cmp AT_LANE_LAST(%rsi), %rcx
    jae .Lrelease_slowly
    mov %rax, LAYOUT_FRAME_BYTES + AT_FRAME_STACK_POINTER(%rcx)

    /* record_place() into rdx, and record_hash() into eax. r8 is the site. */
    mov AT_FRAME_CONTEXT(%rcx), %edx
    mov SITE, %r8
    mov %rdi, %rax
    shl $32, %rdi
    or %rdi, %rdx
    shl $20, %rax
    add %r8, %rax
    movabs $0x9e3779b97f4a7c15, %rdi
    imul %rdi, %rax
    shr $40, %rax
    add %edx, %eax

    /* record_search(): rdi is the record. */
.Lsearch:
    and AT_LANE_INDEX_MASK(%rsi), %eax
    mov AT_LANE_INDEX(%rsi), %rdi
    mov (%rdi,%rax,4), %edi
    shl $LAYOUT_REF_SHIFT, %rdi
    add AT_LANE_BASE(%rsi), %rdi
    cmp AT_RECORD_KEY_SITE(%rdi), %r8
    jne .Lnext_slot
    cmp AT_RECORD_KEY_PLACE(%rdi), %rdx
    jne .Lnext_slot
    cmpq $0, AT_RECORD_KEY_OBJECT(%rdi)
    jne .Lnext_slot

    /* frame_skips_clock(); rcx is now the new frame. */
    add $LAYOUT_FRAME_BYTES, %rcx
    cmpb $0, AT_RECORD_COUNTDOWN_WORD(%rdi)
    je .Ltimed
    movq $0, AT_FRAME_START_TICKS(%rcx)
    take_stub untimed
    movzbl AT_LANE_COUNTDOWN_STEP(%rsi), %eax
    sub %eax, AT_RECORD_COUNTDOWN_WORD(%rdi)

.Lpush_frame:
    incq AT_RECORD_CALLS(%rdi)
    movq $0, AT_FRAME_CHILD_TICKS(%rcx)
    mov AT_RECORD_CONTEXT(%rdi), %eax
    mov %eax, AT_FRAME_CONTEXT(%rcx)
    sub AT_LANE_BASE(%rsi), %rdi
    shr $LAYOUT_REF_SHIFT, %rdi
    mov %edi, AT_FRAME_RECORD(%rcx)
    mov %rcx, AT_LANE_TOP(%rsi)
    movq $0, AT_LANE_BUSY(%rsi)

.Lgo:
    .cfi_remember_state
    scratch restore
    add $16, %rsp
    .cfi_def_cfa_offset 0
    notrack jmp *-32(%rsp)
    .cfi_restore_state

    /* Finding the stub passes while the processor waits for the clock anyway. */
.Ltimed:
    rdtsc
    shl $32, %rdx
    or %rdx, %rax
    mov %rax, AT_FRAME_START_TICKS(%rcx)
    take_stub timed
    jmp .Lpush_frame

    away_from_home untimed
    away_from_home timed

.Lpass:
    lea stub_pool(%rip), %rax
    mov %rax, NEXT
    jmp .Lgo

    /* An empty slot leads to the base. */
.Lnext_slot:
    inc %eax
    cmp AT_LANE_BASE(%rsi), %rdi
    jne .Lsearch
.Lrelease_slowly:
    movq $0, AT_LANE_BUSY(%rsi)
.Lslowly:
    leave_to stub_late_entry

.Lrelease_unusual:
    movq $0, AT_LANE_BUSY(%rsi)
.Lunusual:
    leave_to stub_entry
    .cfi_endproc
    .size stub_quick_entry, . - stub_quick_entry

    object_notes
