/* Says "done", and at the end of its input exits as Go does: unseen by any wrapper. */
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The sign of Go's runtime. */
void crosscall2(void)
{
}

int main(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    char byte;
    if (write(STDOUT_FILENO, "done\n", 5) != 5 || read(STDIN_FILENO, &byte, 1) < 0)
        return 1;
    return (int)syscall(SYS_exit, 0);
}
