#include <dirent.h>
#include <sched.h>
#include <sys/stat.h>

#include "tests/hazards/hazard.h"

static int entries(void)
{
    int count = 0;
    DIR *folder = opendir(".");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

int main(void)
{
    if (mkdir("jail", 0700) || chdir("jail"))
        return 1;
    /* An ordinary user needs a namespace, which some systems refuse. */
    if (geteuid() != 0)
        unshare(CLONE_NEWUSER);
    printf("confined: %d\n", chroot(".") == 0);
    mark();
    in_thread(mark_routine);
    in_child("child", mark);
    printf("entries: %d\n", entries());
    return 0;
}
