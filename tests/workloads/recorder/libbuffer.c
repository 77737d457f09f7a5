#include <unistd.h>

/* Nearly always short, as a buffered write is. */
void buffer_put(void)
{
    static long count;
    if (++count % 200000 == 0)
        usleep(20000);
}
