/* Each line that ends in a name calls a function that leaves no frame of its own: it jumps on to
 * another inside libc, or cprof's wrapper stands in for it. */
#include <dirent.h>
#include <stdio.h>
#include <time.h>

int main(int argc, char **argv)
{
    printf("%d %s\n", argc, argv[0]);         // printf
    FILE *file = fopen(argv[0], "r");         // fopen
    DIR *folder = opendir(".");               // opendir
    struct tm *now = localtime(&(time_t){0}); // localtime
    return !file || !folder || !now;
}
