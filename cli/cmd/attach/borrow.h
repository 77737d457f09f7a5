/* Stopping one thread with ptrace, at a safe point, and letting it go as it was. The others run on:
 * one of them may hold a lock that this one is about to need. */
#ifndef CPROF_CLI_CMD_ATTACH_BORROW_H
#define CPROF_CLI_CMD_ATTACH_BORROW_H

#include "cli/cmd/attach/safe_point.h"

struct borrowed {
    pid_t tid;
    struct task_status status;
    struct sighting seen;
    struct machine_state state;
    uint8_t code[16]; /* around its program counter */
    uint64_t stopped_ns;
};

/* Tries the threads until one stops at a safe point. False, with the host's problem noted, if none
 * does within a few seconds. SIGCHLD must be blocked. */
bool borrow_thread(struct borrowed *thread, const struct safe_point_rules *rules);

/* Tries one thread once, unless a stop would prolong its wait or cut it short. */
bool borrow_this_thread(struct borrowed *thread, const struct safe_point_rules *rules, pid_t tid);

/* Waits for the thread's next stop, and returns its wait status; 0 if the thread has gone, and -1
 * after `patience_ns`. */
int borrow_wait(const struct borrowed *thread, uint64_t patience_ns);

bool borrow_set_registers(const struct borrowed *thread, const struct user_regs_struct *general);
bool borrow_set_mask(const struct borrowed *thread, uint64_t mask);

/* Gives a stopped thread its registers and signal mask back, and lets it go, with a signal or 0. */
void borrow_return(struct borrowed *thread, int signal_number);

/* Gives the thread that was let go last the time to block again, if it was blocked. */
void borrow_await_resumption(void);

/* The longest that any thread has been kept from its own work. */
uint64_t borrow_longest_pause_ns(void);

#endif
