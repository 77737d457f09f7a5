/* Loads and unloads a library under a timer whose handler makes a call. Prints how many it made. */
#include <dlfcn.h>
#include <signal.h>
#include <unistd.h>

#include "tests/workloads/recorder/cases.h"

static volatile sig_atomic_t signals;

static void on_alarm(int number)
{
    (void)number;
    signals += !access("/", F_OK);
}

int main(int argc, char **argv)
{
    sigaction(SIGALRM, &(struct sigaction){.sa_handler = on_alarm, .sa_flags = SA_RESTART}, NULL);
    ualarm(200, 200);
    while (signals < 500) {
        void *library = dlopen(argv[argc - 1], RTLD_NOW);
        MUST(library && dlsym(library, "buffer_put") && !dlclose(library));
    }
    ualarm(0, 0);
    printf("%d\n", signals);
    return 0;
}
