/* A call from a lambda that has been inlined. */
#include <unistd.h>

int main()
{
    auto exists = [](const char *path) { return access(path, F_OK) == 0; };
    return exists("/") ? 0 : 1;
}
