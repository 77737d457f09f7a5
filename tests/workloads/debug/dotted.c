/* Calls access() from functions whose symbols have dots, as Go's and compilers' own have. */
#include <unistd.h>

#define CALLER(name, symbol)                                                                       \
    void name(void) __asm__("\"" symbol "\"");                                                     \
    __attribute__((noinline)) void name(void)                                                      \
    {                                                                                              \
        volatile int result = access("/", __LINE__ % 2);                                           \
        (void)result;                                                                              \
    }

CALLER(closure, "main.run.func1")
CALLER(partition, "main.partition")
CALLER(handler, "web.sseHandler")
CALLER(copy, "parse.constprop.0.isra.0")
CALLER(piece, "parse.cold")
CALLER(nested, "parse.3")

int main(void)
{
    closure();
    partition();
    handler();
    copy();
    piece();
    nested();
}
