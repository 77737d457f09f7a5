// PROGRAM N makes and drops N objects of 24 bytes, and N arrays of 40.
#include <cstdlib>
#include <new>

int main(int, char **argv)
{
    for (int i = std::atoi(argv[1]); i; i--) {
        operator delete(operator new(24), 24);
        operator delete[](operator new[](40), 40);
    }
}
