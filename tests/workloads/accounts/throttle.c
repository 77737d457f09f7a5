/* Edits a finished profile to say that a cgroup throttled its one process for so many ns. */
#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/format/format.h"

int main(int argc, char **argv)
{
    int fd = argc == 3 ? open(argv[1], O_RDWR) : -1;
    char *bytes = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return 1;
    size_t offset = (size_t)((struct profile_header *)bytes)->processes * PROFILE_REF_UNIT;
    struct profile_process *process = (struct profile_process *)(bytes + offset);
    process->cgroup = process->program;
    process->throttled_ns = strtoul(argv[2], NULL, 10);
    return 0;
}
