/* Each child confines only itself (x86-64). Strict mode also makes the rdtsc instruction fault. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/hazards/hazard.h"

enum { UNAVAILABLE = 77 };

#define ALLOW(nr)                                                                                  \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, nr, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static int confine(int how)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        ALLOW(SYS_read),
        ALLOW(SYS_write),
        ALLOW(SYS_exit),
        ALLOW(SYS_exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS),
    };
    struct sock_fprog program = {sizeof rules / sizeof *rules, rules};
    if (how == 0)
        return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
               syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &program);
    if (how == 1)
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT, 0, 0, 0);
    return prctl(PR_SET_TSC, PR_TSC_SIGSEGV, 0, 0, 0);
}

int main(void)
{
    static const char *names[] = {"allow list", "strict mode", "no time-stamp counter"};
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int how = 0; how < 3; how++) {
        int status = -1;
        fflush(stdout);
        if (fork() == 0) {
            free(malloc(32));
            if (confine(how))
                _exit(UNAVAILABLE);
            free(malloc(32));
            int code = hazard_step(write(1, "confined\n", 9));
            if (how == 1)
                syscall(SYS_exit, code);
            exit(code);
        }
        wait(&status);
        printf("%s: %#x\n", names[how], status);
        hazard_side_step(0);
    }
    return 0;
}
