#include <dirent.h>
#include <dlfcn.h>
#include <poll.h>
#include <semaphore.h>
#include <sys/socket.h>

#include "tests/hazards/hazard.h"

static void show(const char *when)
{
    const char *message = dlerror();
    printf("%s: %s\n", when, message ? message : "no error");
}

static void *first_calls(void *argument)
{
    sem_t semaphore;
    if (dlopen("libabsent.so", RTLD_NOW))
        abort();
    mark();
    closedir(opendir("."));
    close(socket(AF_UNIX, SOCK_STREAM, 0));
    poll(NULL, 0, 0);
    sem_init(&semaphore, 0, 1);
    sem_wait(&semaphore);
    free(aligned_alloc(64, 64));
    in_thread(mark_routine);
    show("after a failed dlopen");
    return argument;
}

int main(void)
{
    show("at the start");
    first_calls(NULL);
    in_thread(first_calls);

    void *plugin = dlopen("libplug.so", RTLD_LAZY);
    show("after a good dlopen");
    printf("found: %d\n", dlsym(plugin, "hazard_side_step") != NULL);
    show("after a good dlsym");
    printf("found: %d\n", dlsym(plugin, "absent") != NULL);
    printf("error: %d\n", dlerror() != NULL);
    return 0;
}
