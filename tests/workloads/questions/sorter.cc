// Spends its CPU time on one line, in the standard library's templates and in libc.
#include <cstdlib>
#include <ctime>
#include <map>
#include <string>

static void tally(std::map<std::string, int> &counts, const std::string &word)
{
    counts[word]++;
}

int main()
{
    std::string words[64];
    for (int i = 0; i < 64; i++)
        words[i] = std::string(4000, 'a') + std::to_string(i);
    std::map<std::string, int> counts;
    while (std::clock() < CLOCKS_PER_SEC / 4) {
        for (int i = 0; i < 1024; i++)
            tally(counts, words[i % 64]);
    }
    return counts.size() == 64 ? EXIT_SUCCESS : EXIT_FAILURE;
}
