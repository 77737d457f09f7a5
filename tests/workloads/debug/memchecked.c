/* For memcheck: makes calls beneath stack pages that were never set, on a path in a block that is
 * shorter than a word. Its one real fault comes last, in send_unset_byte(). */
#include <pthread.h>
#include <string.h>
#include <unistd.h>

static void *look_up(void *path)
{
    char unset[5 * 4096];
    __asm__ volatile("" : : "r"(unset) : "memory");
    return access(path, F_OK) ? NULL : path;
}

static int send_unset_byte(void)
{
    int ends[2];
    char unset[1];
    return pipe(ends) || write(ends[1], unset, 1) != 1;
}

int main(void)
{
    static char *path;
    path = strdup("/");
    pthread_t thread;
    if (pthread_create(&thread, NULL, look_up, path) || pthread_join(thread, NULL))
        return 1;
    return !look_up(path) || send_unset_byte();
}
