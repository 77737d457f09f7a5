// Catches what operator new throws, and prints how often.
#include <cstdio>
#include <new>

int main()
{
    volatile std::size_t too_much = std::size_t{1} << 60;
    int caught = 0;
    for (int i = 0; i < 3; i++) {
        try {
            operator delete(operator new(too_much));
        } catch (const std::bad_alloc &) {
            caught++;
        }
    }
    std::printf("%d\n", caught);
}
