#include <stdlib.h>
#include <string.h>

const char *deep_name(void);

const char *plug_name(void)
{
    return deep_name();
}

char *plug_swap(char *theirs)
{
    char *mine = malloc(64);
    strcpy(mine, theirs);
    free(theirs);
    return mine;
}
