/* Has the processor check branch targets in cprof's library and in libwork, as the loader does when
 * a system's start files allow it. Then takes each kind of branch into them. */
#include <dlfcn.h>
#include <link.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

enum { GUARDED = 0x10 /* PROT_BTI */ };

static int guarded;

static int guard(struct dl_phdr_info *info, size_t size, void *name)
{
    (void)size;
    for (int i = 0; i < info->dlpi_phnum && strstr(info->dlpi_name, name); i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        size_t before = segment->p_vaddr % (size_t)getpagesize();
        if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
            guarded += !mprotect((char *)info->dlpi_addr + segment->p_vaddr - before,
                                 segment->p_memsz + before, PROT_READ | PROT_EXEC | GUARDED);
    }
    return 0;
}

int main(void)
{
    static jmp_buf place;
    dl_iterate_phdr(guard, "libcprof-preload.so");
    dl_iterate_phdr(guard, "libwork.so");
    for (volatile int i = 0; i < 10; i++) {
        work_step(((int (*)(int))dlsym(RTLD_DEFAULT, "work_step"))(i));
        free(malloc(10));
        if (!setjmp(place))
            longjmp(place, 1);
    }
    printf("%d guarded\n", guarded);
    fflush(stdout);
    /* The start files' _fini may have no landing pad. */
    _exit(0);
}
