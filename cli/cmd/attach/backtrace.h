/* What a thread of another process is in the middle of. */
#ifndef CPROF_CLI_CMD_ATTACH_BACKTRACE_H
#define CPROF_CLI_CMD_ATTACH_BACKTRACE_H

#include "cli/cmd/attach/host.h"
#include "cli/cmd/attach/machine.h"

enum { BACKTRACE_FRAMES = 128 };

struct backtrace {
    unsigned depth;
    struct backtrace_frame {
        uint64_t code; /* within the instruction that is running, or the call */
        Dwfl_Module *module;
        bool was_interrupted; /* by a signal, or by the stop */
    } frames[BACKTRACE_FRAMES];
};

/* With `general`, the registers of a stopped thread, it goes as far as there are unwind tables.
 * With NULL, it goes as far as the stack pointer alone can lead. */
void backtrace_take(struct backtrace *trace, struct host *host, const struct sighting *seen,
                    const struct user_regs_struct *general);

#endif
