#include <math.h>
#include <stdio.h>
#include <unistd.h>

int chosen_value(int x);

static const char *with_root(void)
{
    return "the resolver saw the root folder";
}

static const char *without_root(void)
{
    return "the resolver's call failed";
}

/* Runs before any constructor, and before thread-local variables have their first values. */
__attribute__((used)) static const char *(*choose(void))(void)
{
    return access("/", F_OK) == 0 ? with_root : without_root;
}

const char *probe(void) __attribute__((ifunc("choose")));

int main(void)
{
    puts(probe());
    for (int i = 1; i <= 3; i++)
        printf("%d\n", chosen_value(i));
    printf("%.6f\n", cos(1.0));
    return 0;
}
