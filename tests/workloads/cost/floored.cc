// Prints how many calls the benchmark's floor library counted in each step.
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <dlfcn.h>
#include <fcntl.h>
#include <new>
#include <sys/wait.h>
#include <unistd.h>

static void *volatile block;
static volatile size_t too_much = SIZE_MAX / 2;

static void step(const char *name, void (*work)())
{
    auto *calls = static_cast<volatile uint64_t *>(dlsym(RTLD_DEFAULT, "floor_tally"));
    uint64_t before = *calls;
    for (int i = 0; i < 10; i++)
        work();
    uint64_t made = *calls - before;
    printf("%s=%d\n", name, static_cast<int>(made));
}

static void allocate()
{
    free(block = malloc(10));
}

int main()
{
    try {
        block = new char[too_much];
    } catch (const std::bad_alloc &) {
        puts("thrown=1");
    }
    free(block = malloc(1)); // as high on the stack as the call that threw, which ends that one
    step("allocator", allocate);
    step("operators", [] { delete static_cast<int *>(block = new int); });
    step("aliases", [] { close(open64("/dev/null", O_RDONLY)); });
    step("stdio", [] { fputs("\n", stdout); });
    step("children", [] {
        if (!vfork()) {
            static char *const words[] = {const_cast<char *>("true"), nullptr};
            execv("/bin/true", words);
            _exit(1);
        }
        wait(nullptr);
    });
}
