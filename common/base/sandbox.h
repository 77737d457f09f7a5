/* System calls that sandboxes often forbid, and that a run can do without. A seccomp
 * filter that was there before us cannot be read, so under any filter these take a plainer way.
 * Async-signal-safe. */
#ifndef CPROF_COMMON_BASE_SANDBOX_H
#define CPROF_COMMON_BASE_SANDBOX_H

#include <stdint.h>
#include <sys/utsname.h>

/* The host's name, which lies in `system`, or "". */
const char *sandbox_host_name(struct utsname *system);

/* Gives a new file the mode 0600, if the umask has taken from that. */
void sandbox_own_file(long fd);

/* Renames a file within a folder. Returns 0 or -errno: -EEXIST if the new name is taken. */
long sandbox_rename_to_vacant(long folder, const char *from, const char *to);

/* When a file was made, in nanoseconds since 1970, or 0 if that is unknown. */
uint64_t sandbox_birth_ns(const char *path);

#endif
