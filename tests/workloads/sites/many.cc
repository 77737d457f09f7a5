// many ORDER ROUNDS [killed]: calls from hundreds of places, as a compiler does. Place N makes its
// calls ROUNDS + N times. ORDER is "up" or "down".
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <new>
#include <utility>

enum { PLACES = 150 };

template <int N> __attribute__((noinline)) void place(int rounds)
{
    for (int i = 0; i < rounds + N; i++) {
        void *volatile block = operator new(N + 1);
        operator delete(block);
        // libc calls malloc for it, so the site is found by a walk.
        char *volatile copy = strdup("text");
        free(copy);
    }
}

template <int... N> void visit(std::integer_sequence<int, N...>, bool is_up, int rounds)
{
    void (*const places[])(int) = {place<N>...};
    for (int i = 0; i < PLACES; i++)
        places[is_up ? i : PLACES - 1 - i](rounds);
}

int main(int argc, char **argv)
{
    visit(std::make_integer_sequence<int, PLACES>(), !strcmp(argv[1], "up"), atoi(argv[2]));
    if (argc > 3)
        raise(SIGKILL);
}
