// bypassed ROUNDS [unprotect|thread|compute]: after many cheap calls, prints the file that each of
// four slots leads to, whether those can be written, and whether the address of free has stayed the
// same. `compute` first works until malloc's slot has changed, or for five seconds.
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

static void *volatile block;
static void (*volatile first_free)(void *) = free;

static void **slot_of(const char *name)
{
    ElfW(Addr) tags[DT_NUM] = {};
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag; entry++)
        if (entry->d_tag < DT_NUM)
            tags[entry->d_tag] = entry->d_un.d_ptr;
    auto *calls = reinterpret_cast<const ElfW(Rela) *>(tags[DT_JMPREL]);
    auto *symbols = reinterpret_cast<const ElfW(Sym) *>(tags[DT_SYMTAB]);
    auto *names = reinterpret_cast<const char *>(tags[DT_STRTAB]);
    for (size_t i = 0; i < tags[DT_PLTRELSZ] / sizeof *calls; i++)
        if (!strcmp(names + symbols[ELF64_R_SYM(calls[i].r_info)].st_name, name))
            return reinterpret_cast<void **>(_r_debug.r_map->l_addr + calls[i].r_offset);
    exit(1);
}

static void describe(const char *name)
{
    void **slot = slot_of(name);
    dl_find_object found;
    int ends[2];
    // dladdr would answer for the function behind a thunk.
    if (_dl_find_object(*slot, &found) || pipe(ends) || write(ends[1], slot, 1) != 1)
        exit(1);
    printf("%s %s\n", basename(found.dlfo_link_map->l_name),
           read(ends[0], slot, 1) == 1 ? "rw" : "ro");
}

static void compute_until_changed(void *const volatile *slot)
{
    void *before = *slot;
    while (*slot == before && clock() < 5 * CLOCKS_PER_SEC)
        for (volatile int i = 0; i < 100000;)
            i = i + 1;
}

static void *sleep_for_good(void *)
{
    for (;;)
        pause();
}

int main(int count, char **arguments)
{
    const char *mode = count > 2 ? arguments[2] : "";
    pthread_t thread;
    if (!strcmp(mode, "thread") && pthread_create(&thread, nullptr, sleep_for_good, nullptr))
        return 1;
    uintptr_t page = reinterpret_cast<uintptr_t>(slot_of("malloc")) & -uintptr_t(getpagesize());
    if (!strcmp(mode, "unprotect") &&
        mprotect(reinterpret_cast<void *>(page), 1, PROT_READ | PROT_WRITE))
        return 1;
    FILE *sink = fopen("sink", "w");
    for (long i = atol(arguments[1]); i; i--) {
        free(block = malloc(24));
        delete static_cast<long *>(block = new long);
        fputc('x', sink);
        fprintf(sink, "%08ld", i);
    }
    if (!strcmp(mode, "compute"))
        compute_until_changed(slot_of("malloc"));
    describe("malloc");
    describe("_Znwm");
    describe("fputc");
    describe("fprintf");
    puts(first_free == free ? "same" : "changed");
}
