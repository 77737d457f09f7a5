/* Exceptions, panics and cancellation on their way through a return stub. */
#include <dlfcn.h>
#include <unwind.h>

#include "preload/arch/arch.h"
#include "preload/hook/call.h"
#include "preload/sys/elf.h"

void *stub_resume;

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
    call_end_unwound(ARCH_CALL_POSITION());
    void *unwinder = (void *)arch_code_address(__builtin_return_address(0));
    return prepare_landing(unwinder, exception, context) ? _URC_INSTALL_CONTEXT
                                                         : _URC_CONTINUE_UNWIND;
}
