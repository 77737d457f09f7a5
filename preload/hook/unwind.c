/* Exceptions, panics and cancellation on their way through a return stub. */
#include <dlfcn.h>
#include <unwind.h>

#include "common/format/catalog.h"
#include "preload/hook/call.h"
#include "preload/profile/gate.h"
#include "preload/record/frames.h"
#include "preload/record/lanes.h"
#include "preload/record/record.h"
#include "preload/sys/elf.h"
#include "preload/thread/lane.h"

void *stub_resume;

/* The stub's position is known only to the unwinder, which may be linked statically. But stubs are
 * unwound innermost first, so it is that of the innermost hooked call above this code. */
static void end_unwound_call(uintptr_t below)
{
    struct lane *lane = gate.ready ? lane_acquire(below) : NULL;
    if (!lane)
        return;
    uintptr_t position = 0;
    for (const struct profile_frame *frame = lane->top; frame > lane->frames && !position; frame--)
        if (frame->stack_pointer > below && !(frame->stack_pointer & FRAME_KIND_MASK) &&
            record_op(lane_at(lane, frame->record)) >= CATALOG_COUNT)
            position = frame->stack_pointer;
    lane_release(lane);
    if (position)
        call_end(position);
}

static void *find(const struct elf_symbols *symbols, const char *name)
{
    const ElfW(Sym) *symbol = elf_lookup(symbols, name, elf_gnu_hash(name), NULL);
    return symbol ? elf_address(symbols, symbol) : NULL;
}

/* The nongnu libunwind enters a handler by writing its address over the saved return address, which
 * here is the stub's constant. So with that unwinder the bridge takes the exception like a cleanup,
 * puts the return address back on the stack and resumes. */
static bool prepare_landing(void *unwinder, struct _Unwind_Exception *exception,
                            struct _Unwind_Context *context)
{
    struct dl_find_object found;
    struct elf_symbols symbols;
    if (_dl_find_object(unwinder, &found))
        return false;
    elf_symbols_init(&symbols, found.dlfo_link_map);
    /* Linked statically, it exports only what the C++ library asks for. The shared libgcc and
     * LLVM's unwinder export __register_frame; the landing does either no harm. */
    if (!find(&symbols, "unw_backtrace") && find(&symbols, "__register_frame"))
        return false;
    __typeof__(_Unwind_GetGR) *get = find(&symbols, "_Unwind_GetGR");
    __typeof__(_Unwind_SetGR) *set = find(&symbols, "_Unwind_SetGR");
    void *resume = find(&symbols, "_Unwind_Resume");
    if (!get || !set || !resume)
        return false;
    __atomic_store_n(&stub_resume, resume, __ATOMIC_RELAXED);
    set(context, __builtin_eh_return_data_regno(1), get(context, STUB_SITE_REGISTER));
    set(context, __builtin_eh_return_data_regno(0), (uintptr_t)exception);
    return true;
}

/* Named by the unwind rules of stub_bridge. */
_Unwind_Reason_Code stub_personality(int version, _Unwind_Action actions, uint64_t exception_class,
                                     struct _Unwind_Exception *exception,
                                     struct _Unwind_Context *context)
{
    (void)version;
    (void)exception_class;
    if (!(actions & _UA_CLEANUP_PHASE))
        return _URC_CONTINUE_UNWIND;
    end_unwound_call(ARCH_CALL_POSITION());
    void *unwinder = (void *)arch_code_address(__builtin_return_address(0));
    return prepare_landing(unwinder, exception, context) ? _URC_INSTALL_CONTEXT
                                                         : _URC_CONTINUE_UNWIND;
}
