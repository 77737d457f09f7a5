/* The kernel counts a major fault for a new page of the profile, though no disk is read. This tells
 * those from the program's, for each thread. Async-signal-safe. */
#ifndef CPROF_PRELOAD_THREAD_OWN_FAULTS_H
#define CPROF_PRELOAD_THREAD_OWN_FAULTS_H

#include <stdbool.h>
#include <stdint.h>

/* Call before and after faulting such pages in. */
void own_faults_measure(bool begins);

/* The program's part of the kernel's count for the calling thread. It can fall for a moment. */
uint64_t own_faults_leave_out(uint64_t kernel_count);

/* In a forked child, whose count the kernel starts again. */
void own_faults_forget(void);

#endif
