/* Makes three calls that no launcher makes, and says so. */
#include <unistd.h>

int main(void)
{
    for (int i = 0; i < 3; i++)
        access("/", F_OK);
    return write(1, "hello\n", 6) != 6;
}
