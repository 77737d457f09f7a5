// Calls what liboperators.cc defines, the first two through pointers.
#include <new>

void operator delete(void *, std::size_t, std::align_val_t, const std::nothrow_t &) noexcept;

static void (*volatile deleters[])(void *) = {operator delete, operator delete[] };

int main()
{
    for (auto deleter : deleters)
        deleter(operator new(8));
    operator delete (nullptr, 8, std::align_val_t{8}, std::nothrow);
}
