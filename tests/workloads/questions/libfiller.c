/* Makes calls from 2,000 sites while it is loaded, and the thread's slowest, whose stacks a first
 * screen would name. */
#include <fcntl.h>
#include <unistd.h>

#define TEN(DO) DO DO DO DO DO DO DO DO DO DO
#define THOUSAND(DO) TEN(TEN(TEN(DO)))

volatile int filler_results;

__attribute__((constructor)) static void fill(void)
{
    static char zeros[8 << 20];
    int fd = open("/dev/zero", O_RDONLY);
    for (int i = 0; i < 16; i++)
        filler_results += read(fd, zeros, sizeof zeros) < 0;
    THOUSAND(filler_results += access("", F_OK); filler_results += access("", R_OK);)
}
