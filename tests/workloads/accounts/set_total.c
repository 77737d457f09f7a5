/* Edits a finished profile of one process. `PROFILE throttled N` says that a cgroup throttled it
 * for so many ns, and `PROFILE faults N` that a thread had so many major faults. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "common/format/format.h"

int main(int argc, char **argv)
{
    int fd = argc == 4 ? open(argv[1], O_RDWR) : -1;
    char *bytes = mmap(NULL, lseek(fd, 0, SEEK_END), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return 1;
    size_t offset = (size_t)((struct profile_header *)bytes)->processes * PROFILE_REF_UNIT;
    struct profile_process *process = (struct profile_process *)(bytes + offset);
    uint64_t total = strtoul(argv[3], NULL, 10);
    if (!strcmp(argv[2], "faults")) {
        offset = (size_t)process->threads * PROFILE_REF_UNIT;
        ((struct profile_thread *)(bytes + offset))->major_faults = total;
    } else {
        process->cgroup = process->program;
        process->throttled_ns = total;
    }
    return 0;
}
