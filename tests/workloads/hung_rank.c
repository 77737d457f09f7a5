/* A rank that waits for good in a stand-in's MPI_Barrier or, given an argument, never gets there.
 */
#include <stdio.h>
#include <unistd.h>

int MPI_Barrier(int communicator);

static void hang(void)
{
    dprintf(STDOUT_FILENO, "hanging\n");
    for (char line[2]; fgets(line, sizeof line, stdin);) {
    }
}

#ifdef LIBRARY
int MPI_Barrier(int communicator)
{
    hang();
    return communicator;
}
#else
int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1)
        hang();
    return MPI_Barrier(0);
}
#endif
