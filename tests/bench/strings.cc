// Strings in a map, printed a line at a time.
#include <iostream>
#include <map>
#include <string>

int main()
{
    std::map<std::string, int> counts;
    for (int i = 0; i < 300000; i++)
        counts["a key too long for a short string " + std::to_string(i * 7 % 50000)]++;
    for (const auto &[key, count] : counts)
        std::cout << key << ' ' << count << std::endl;
}
