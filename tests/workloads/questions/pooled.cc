// pooled ROUNDS KEYS: allocates through a template of its own, and leaves a map for exit to free.
#include <cstdlib>
#include <map>
#include <string>

template <class T> struct Pool {
    void *allocate(size_t size)
    {
        return malloc(size);
    }
};

static std::map<int, std::string> table;

static void fill(int keys)
{
    for (int i = 0; i < keys; i++)
        table[i].assign(100, 'x');
}

int main(int, char **argv)
{
    Pool<decltype(table)> pool;
    for (int i = 0; i < atoi(argv[1]); i++)
        free(pool.allocate(9));
    fill(atoi(argv[2]));
}
