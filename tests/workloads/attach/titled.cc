// Writes a title over its arguments, and takes the addresses of functions that it calls. Given an
// argument, it leaves its working folder.
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <new>

static void *(*volatile get)(size_t), *(*volatile get_array)(size_t);
static void (*volatile put)(void *);

int main(int argc, char **argv)
{
    if (argc > 1 && chdir("/"))
        return 1;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    strcpy(argv[0], "on /socket");
    for (char byte; write(STDOUT_FILENO, "done\n", 5) == 5 && read(STDIN_FILENO, &byte, 1) > 0;) {
        get = malloc;
        get_array = operator new[];
        put = free;
        put(get(1));
        operator delete[](get_array(1));
    }
}
