/* The loader calls choose() from its lazy resolver, at the first call of chosen(). */
#include <unistd.h>

static void nothing(void)
{
}

__attribute__((used)) static void (*choose(void))(void)
{
    return access("/", F_OK) ? NULL : nothing;
}

void chosen(void) __attribute__((ifunc("choose")));
