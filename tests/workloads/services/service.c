/* service [title [word...]]: calls fdatasync 7 times, and prints its user and its open descriptors.
 * Each + in the title stands for a space. */
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    char *title = argc > 1 ? strdup(argv[1]) : NULL;
    for (char *plus = title; plus && (plus = strchr(plus, '+'));)
        *plus = ' ';
    if (title)
        strncpy(argv[0], title, (size_t)(strchr(argv[argc - 1], '\0') - argv[0]));
    for (int i = 0; i < 7; i++)
        fdatasync(-1);
    printf("user %d, descriptors", (int)geteuid());
    for (int fd = 0; fd < 2048; fd++)
        if (fcntl(fd, F_GETFD) >= 0)
            printf(" %d", fd);
    puts("");
}
