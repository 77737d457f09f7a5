// Every form of new and delete, with sizes that tell them apart.
#include <cstdint>
#include <new>

#define SITE extern "C" __attribute__((noinline))

template <typename Type> Type *keep(Type *pointer)
{
    __asm__ volatile("" : : "r"(pointer) : "memory");
    return pointer;
}

struct Plain {
    char bytes[40];
};

struct alignas(128) Wide {
    char bytes[256];
};

SITE void kept()
{
    keep(new Plain);
    keep(new char[1000]);
    keep(new Wide);
    keep(new Wide[2]);
    keep(new (std::nothrow) Plain);
}

SITE void dropped()
{
    for (int i = 0; i < 1000; i++) {
        delete keep(new Plain);
        delete[] keep(new char[1000]);
        delete keep(new Wide);
        delete[] keep(new Wide[2]);
    }
}

SITE bool refused()
{
    volatile std::size_t too_much = SIZE_MAX / 4;
    try {
        keep(new char[too_much]);
    } catch (const std::bad_alloc &) {
        return true;
    }
    return false;
}

int main(int argc, char **)
{
    if (argc > 1 && !refused())
        return 1;
    dropped();
    kept();
}
