/* What the library needs that only glibc has. A user can preload it into a program of another libc,
 * whose loader would refuse to start that program for want of these. So the build puts this file
 * before every other, to make them weak, and in such a program each wrapper only forwards. */
#ifndef CPROF_PRELOAD_SYS_GLIBC_H
#define CPROF_PRELOAD_SYS_GLIBC_H
#ifndef __ASSEMBLER__

__asm__(".weak __libc_single_threaded, __libc_stack_end, __x86_get_cpuid_feature_leaf\n"
        ".weak _dl_find_object, _r_debug, on_exit, strerrordesc_np, strerrorname_np");

/* Whether those are there. No header can be included here, ahead of a file's own settings. */
static inline _Bool glibc_is_present(void)
{
    extern __attribute__((weak)) char glibc_sign __asm__("_dl_find_object");
    return &glibc_sign;
}

#endif
#endif
