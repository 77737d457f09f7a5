/* Where threads can bring the table of descriptors out of step with the kernel. What is in doubt is
 * forgotten, so that the kernel is asked. Async-signal-safe. */
#ifndef CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_RACES_H
#define CPROF_PRELOAD_WRAP_NAMES_DESCRIPTOR_RACES_H

#include <stdbool.h>
#include <stdint.h>

/* The kernel copies a process's descriptors before its memory. So a child's table can show what
 * another thread did in between, which never happened to the child. Call the first before a fork,
 * and the second in the child, once or more. */
void descriptor_races_begin_fork(void);
void descriptor_races_enter_child(void);

/* These bracket a dup2 or a freopen. Of two at once, either may have been the kernel's last; and a
 * stream shows another number while it is reopened. The first gives what the others take. */
uint64_t descriptor_races_begin_replacing(bool reopens);
bool descriptor_races_is_contested(uint64_t replacement);
void descriptor_races_end_replacing(uint64_t replacement);

#endif
