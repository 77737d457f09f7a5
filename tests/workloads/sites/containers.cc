// Each line that ends in a name makes one call of its kind in each round, through the standard
// library. Prints nothing.
#include <cstdlib>
#include <fstream>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

static std::mutex *guarded;

static void keep(const void *pointer)
{
    __asm__ volatile("" : : "r"(pointer) : "memory");
}

static __attribute__((noinline)) void allocate(int rounds)
{
    std::map<int, int> map;
    for (int i = 0; i < rounds; i++) {
        std::vector<int> first(100 + i);  // vector
        std::vector<int> second(200 + i); // same vector again
        std::string text(100 + i, 'x');   // string
        map[i] = i;                       // map
        keep(first.data());
        keep(second.data());
        keep(text.data());
    }
    map.clear(); // clear
    keep(&map);
}

static __attribute__((noinline)) void write_lines(int rounds)
{
    std::ofstream out("/dev/null");
    for (int i = 0; i < rounds; i++)
        out << i << std::endl; // stream
}

static __attribute__((noinline)) void lock(int rounds)
{
    for (int i = 0; i < rounds; i++) {
        std::lock_guard<std::mutex> guard(*guarded); // guard
        keep(&guard);
    }
    for (int i = 0; i < rounds; i++) {
        std::unique_lock<std::mutex> guard(*guarded); // unique lock
        keep(&guard);
    }
}

int main(int, char **argv)
{
    int rounds = atoi(argv[1]);
    guarded = new std::mutex;
    allocate(rounds);
    write_lines(rounds);
    lock(rounds);
    // An optimiser inlines these into functions that have the library's names.
    std::function<void(int)> callback = [](int size) {
        std::vector<char> bytes(size); // callback
        keep(bytes.data());
    };
    keep(&callback);
    std::thread([&] {
        for (int i = 0; i < rounds; i++) {
            std::string text(100 + i, 'y'); // thread
            keep(text.data());
            callback(100);
        }
    }).join();
}
