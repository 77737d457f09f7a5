// Two operators at one address, as tcmalloc has them, and an overload that takes four words.
#include <cstdio>
#include <cstdlib>
#include <new>

void operator delete(void *block) noexcept
{
    std::free(block);
}

void operator delete[](void *block) noexcept __attribute__((alias("_ZdlPv")));

void operator delete(void *, std::size_t, std::align_val_t, const std::nothrow_t &tag) noexcept
{
    std::puts(&tag == &std::nothrow ? "whole" : "changed");
}
