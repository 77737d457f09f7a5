#include "tests/hazards/hazard.h"

static int uses;

char *getenv(const char *name)
{
    (void)name;
    uses++;
    return NULL;
}

char *secure_getenv(const char *name)
{
    return getenv(name);
}

int setenv(const char *name, const char *value, int overwrite)
{
    (void)name, (void)value, (void)overwrite;
    uses++;
    return 0;
}

int putenv(char *entry)
{
    return setenv(entry, "", 1);
}

int unsetenv(const char *name)
{
    return setenv(name, "", 1);
}

static void run_again(void)
{
    execl("/proc/self/exe", "app", "again", NULL);
    abort();
}

int main(int argc, char **argv)
{
    mark();
    if (argc == 1)
        in_child("child", run_again);
    printf("%s: %d uses\n", argc == 1 ? "parent" : argv[1], uses);
    return 0;
}
