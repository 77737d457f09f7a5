// Allocation-heavy C++: PROGRAM ROUNDS THREADS builds and drops maps of strings, and trees.
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>

struct Tree {
    std::string label;
    std::vector<std::unique_ptr<Tree>> children;
};

static std::unique_ptr<Tree> grow(int depth)
{
    auto tree = std::make_unique<Tree>();
    tree->label = "a label too long to be stored inline " + std::to_string(depth);
    for (int i = 0; depth && i < 3; i++)
        tree->children.push_back(grow(depth - 1));
    return tree;
}

static void work(long rounds)
{
    std::map<std::string, std::vector<int>> index;
    for (long round = 0; round < rounds; round++) {
        for (int i = 0; i < 200; i++)
            index["a key too long to be stored inline " +
                  std::to_string((round * 200 + i) % 5000)] = std::vector<int>(1 + i % 20, i);
        for (int i = 0; i < 50; i++)
            index.erase(index.begin());
        grow(4);
    }
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    std::vector<std::thread> threads;
    for (int i = 1; i < std::atoi(argv[2]); i++)
        threads.emplace_back(work, std::atol(argv[1]));
    work(std::atol(argv[1]));
    for (auto &thread : threads)
        thread.join();
}
