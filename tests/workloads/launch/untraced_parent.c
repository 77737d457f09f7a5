/* Runs its arguments as a child, and waits for that. Linked statically, it is not traced. */
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc > 1 && !fork())
        return execv(argv[1], argv + 1);
    int status;
    return wait(&status) < 0 || status;
}
