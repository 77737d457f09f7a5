// Catches what operator new throws, and prints how often. Each kind of new then gets 100 bytes.
// With an argument, a new_handler allocates 7 bytes before it gives up.
#include <cstdio>
#include <cstdlib>
#include <new>

static void give_up()
{
    void *volatile block = operator new(7);
    operator delete(block);
    throw std::bad_alloc();
}

// Its call is deeper than the one that threw, but is no part of it.
__attribute__((noinline)) static void allocate_deeper()
{
    volatile char room[4096];
    room[0] = 1;
    void *volatile block = std::calloc(1, room[0]);
    std::free(block);
}

int main(int argc, char **)
{
    if (argc > 1)
        std::set_new_handler(give_up);
    int caught = 0;
    for (int i = 0; i < 4; i++) {
        volatile std::size_t size = i < 3 ? std::size_t{1} << 60 : 100;
        try {
            operator delete(operator new(size));
        } catch (const std::bad_alloc &) {
            allocate_deeper();
            caught++;
        }
        try {
            operator delete[](operator new[](size));
        } catch (const std::bad_alloc &) {
        }
        operator delete(operator new(size, std::nothrow));
    }
    std::printf("%d\n", caught);
}
