/* What the library needs that only glibc has. A user can preload it into a program of another libc,
 * whose loader would refuse to start that program for want of these. So every file includes this
 * one first, to make them weak, and in such a program each wrapper only forwards. */
#ifndef CPROF_PRELOAD_SYS_GLIBC_H
#define CPROF_PRELOAD_SYS_GLIBC_H
#ifndef __ASSEMBLER__

/* Whether the names below are there. Async-signal-safe. */
__attribute__((visibility("hidden"))) _Bool glibc_is_present(void);

__asm__(".weak __libc_single_threaded, __libc_stack_end, __x86_get_cpuid_feature_leaf\n"
        ".weak _dl_find_object, _r_debug, on_exit, strerrordesc_np, strerrorname_np");

#endif
#endif
