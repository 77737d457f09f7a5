/* Reads numbers from a file and from stdin, and writes their sum, through renamed functions. */
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

int main(int count, char **arguments)
{
    FILE *file = fopen(arguments[count - 1], "r");
    long sum = 0, number;
    while (fscanf(file, "%ld", &number) == 1)
        sum += number;
    while (scanf("%ld", &number) == 1)
        sum += number;
    rewind(file);
    char *line = NULL, copy[32];
    size_t room = 0;
    if (getline(&line, &room, file) < 0 || sscanf(line, "%ld", &number) != 1)
        return 1;
    snprintf(copy, (size_t)count * 8, "%ld", sum);
    glob_t found;
    return glob(".", 0, NULL, &found) || wprintf(L"%s\n", copy) < 0;
}
