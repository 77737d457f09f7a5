#include "preload/arch/arch.h"

uintptr_t arch_real_site(uintptr_t address)
{
    return address;
}

bool arch_is_stub(uintptr_t address)
{
    (void)address;
    return false;
}
