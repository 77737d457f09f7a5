// Threads that take jobs from one queue, and index each job's words.
#include <mutex>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

static std::mutex mutex;
static int jobs_left = 30000;

static int take_job()
{
    std::lock_guard<std::mutex> hold(mutex);
    return jobs_left--;
}

static void work()
{
    std::unordered_map<std::string, std::vector<int>> index;
    for (int job; (job = take_job()) > 0;) {
        std::stringstream text;
        for (int word = 1; word <= 20; word++)
            text << "word" << job * word % 5000 << ' ';
        for (std::string word; text >> word;)
            index[word].push_back(job);
    }
}

int main()
{
    std::thread threads[] = {std::thread(work), std::thread(work), std::thread(work)};
    for (auto &thread : threads)
        thread.join();
}
