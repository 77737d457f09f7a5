#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>

extern "C" int exc_raise(int), exc_through(int (*)(int), int), exc_after(int);
static int destroyed;
struct Mark {
    ~Mark()
    {
        destroyed++;
    }
};

static int rethrows(int x)
{
    Mark m;
    try {
        return exc_raise(x);
    } catch (...) {
        throw;
    }
}

static int catches(int x)
{
    try {
        return exc_raise(x);
    } catch (int v) {
        return v + 1;
    }
}

template <class F> static void attempt(const char *what, F f)
{
    try {
        Mark m;
        f();
        std::printf("%s: returned\n", what);
    } catch (int v) {
        std::printf("%s: caught %d\n", what, v);
    } catch (const std::bad_alloc &) {
        std::printf("%s: out of memory\n", what);
    }
}

int main()
{
    static std::once_flag once;
    static volatile std::size_t huge = ~0UL / 4;
    int sum = 0, pair[] = {2, 1};
    for (int i = 0; i < 2000; i++)
        sum += catches(0);
    std::printf("caught in a loop: %d\n", sum);
    std::printf("caught below a live call: %d\n", exc_through(catches, 1));
    attempt("rethrow", [] { exc_through(rethrows, 2); });
    attempt("static initialiser", [] {
        static int v = exc_raise(3);
        (void)v;
    });
    attempt("qsort", [&] {
        std::qsort(pair, 2, sizeof(int), [](const void *, const void *) -> int { throw 4; });
    });
    attempt("once", [] { std::call_once(once, [] { throw 5; }); });
    attempt("once again", [] { std::call_once(once, [] {}); });
    attempt("new", [] { operator delete(operator new(huge)); });
    std::printf("destroyed=%d after=%d\n", destroyed, exc_after(21));
    return 0;
}
