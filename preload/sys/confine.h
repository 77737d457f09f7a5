/* Keeps our own system calls within what the program's seccomp filters allow: kernel_call() fails
 * with -EPERM rather than make one that could be punished. */
#ifndef CPROF_PRELOAD_SYS_CONFINE_H
#define CPROF_PRELOAD_SYS_CONFINE_H

#include <linux/filter.h>
#include <stdbool.h>
#include <stdint.h>

/* Gives up each call that `filter` might answer, for some arguments, with a signal or a tracer;
 * all of them for NULL. */
void confine_apply(const struct sock_fprog *filter);

/* 0 while no call has been given up. Restore it if the kernel refuses the filter. */
uint64_t confine_state(void);
void confine_restore(uint64_t state);

/* Whether `filter` lets a call through, whatever its arguments. */
bool confine_would_allow(const struct sock_fprog *filter, uint32_t number);

/* The calls that only CPU samples and the kernel's totals need are given up together, and apart
 * from the rest. Timers must be deleted before that. */
bool confine_would_allow_extras(const struct sock_fprog *filter);
void confine_allow_extras(bool allows);
bool confine_allows_extras(void);

/* Whether a program that inherits the filters could join the run unharmed. A filter outlasts exec,
 * and that program's cprof could not know of it. */
bool confine_lets_join(bool staged);

/* Whether it could also ask for the profile, as in common/store/handover.h. */
bool confine_lets_hand_over(void);

#endif
