/* The first thread does all of the work, beside helpers that have its name and do nothing. */
#include <pthread.h>
#include <time.h>

static void *help(void *unused)
{
    return unused;
}

int main(void)
{
    pthread_t helpers[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&helpers[i], NULL, help, NULL);
    while (clock() < CLOCKS_PER_SEC / 5)
        continue;
    for (int i = 0; i < 3; i++)
        pthread_join(helpers[i], NULL);
}
