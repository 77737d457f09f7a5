/* Changes to the user nobody, and becomes ./crowd with the same arguments. */
#include <unistd.h>

int main(int argc, char **argv)
{
    (void)argc;
    return setuid(65534) || execv("./crowd", argv);
}
