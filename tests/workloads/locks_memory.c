/* Locks its memory, prints its mappings, and then names enough files to outgrow a small profile. */
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

int main(void)
{
    if (mlockall(MCL_CURRENT))
        return 1;
    FILE *status = fopen("/proc/self/smaps", "r");
    for (int byte; (byte = getc_unlocked(status)) != EOF;)
        putchar_unlocked(byte);
    for (int i = 0; i < 3000; i++) {
        char path[300];
        snprintf(path, sizeof path, "/nonexistent/%0200d", i);
        if (!access(path, F_OK))
            return 1;
    }
    return 0;
}
