#include <link.h>
#include <stdio.h>
#include <string.h>

int ro_outer(int);

static const char *rights(unsigned long at)
{
    static char found[8];
    unsigned long from, to;
    FILE *maps = fopen("/proc/self/maps", "r");
    while (fscanf(maps, "%lx-%lx %4s%*[^\n]", &from, &to, found) == 3 && !(from <= at && at < to)) {
    }
    fclose(maps);
    return found;
}

static int visit(struct dl_phdr_info *info, size_t size, void *arg)
{
    const char *slash = strrchr(info->dlpi_name, '/'), *name = slash ? slash + 1 : info->dlpi_name;
    (void)size;
    if (strcmp(name, arg) != 0)
        return 0;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *p = &info->dlpi_phdr[i];
        unsigned long end = (info->dlpi_addr + p->p_vaddr + p->p_memsz) & ~4095UL;
        if (p->p_type == PT_GNU_RELRO)
            printf("%s: %s\n", *name ? name : "program", rights(end - 1));
    }
    return 1;
}

int main(void)
{
    printf("result: %d\n", ro_outer(ro_outer(ro_outer(1))));
    dl_iterate_phdr(visit, "");
    dl_iterate_phdr(visit, "libouter.so");
    dl_iterate_phdr(visit, "libinner.so");
    return 0;
}
