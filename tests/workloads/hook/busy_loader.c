/* usage: busy_loader PLUGIN
 * Three threads load, run and unload a plugin 200 times each. Then one keeps looking a function up
 * while the program forks 100 children, each of which looks it up too and calls it. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile int looking;

static void *reload(void *path)
{
    for (int i = 0; i < 200; i++) {
        void *plugin = dlopen(path, RTLD_LAZY);
        ((int (*)(void))dlsym(plugin, "plugin_run"))();
        dlclose(plugin);
    }
    return NULL;
}

static void *look_up(void *unused)
{
    while (dlsym(RTLD_DEFAULT, "work_other"))
        looking = 1;
    return unused;
}

int main(int argc, char **argv)
{
    pthread_t threads[3];
    for (int i = 0; i < 3; i++)
        pthread_create(&threads[i], NULL, reload, argv[argc - 1]);
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);

    pthread_create(threads, NULL, look_up, NULL);
    while (!looking)
        usleep(100);
    int failed = 0;
    for (int i = 0, status; i < 100 && !failed; i++) {
        if (!fork()) {
            alarm(20);
            _exit(((int (*)(int))dlsym(RTLD_DEFAULT, "work_other"))(-2));
        }
        failed = wait(&status) < 0 || status;
    }
    printf("%d\n", failed);
    return failed;
}
