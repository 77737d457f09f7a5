/* Has the system's zlib open a file, after libfiller's many sites. */
#include <zlib.h>

extern volatile int filler_results;

static __attribute__((noinline)) int save(void)
{
    return gzopen("saved.gz", "w") != NULL;
}

int main(void)
{
    return !save() || !filler_results;
}
