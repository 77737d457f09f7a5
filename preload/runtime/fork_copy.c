#include "preload/runtime/fork_copy.h"

#include <string.h>
#include <sys/mman.h>

#include "common/base/kernel.h"
#include "preload/profile/gap.h"
#include "preload/profile/mapping.h"
#include "preload/thread/lane.h"

static THREAD_LOCAL void *copy;

void fork_copy_take(void)
{
    const struct lane *lane = lane_locals.own;
    if (!lane || !lane->thread || !lane->busy || copy)
        return;
    window_reach_all(&mapping_store);
    long address = KERNEL(mmap, 0, mapping_store.mapped_bytes, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (kernel_failed(address))
        return;
    struct profile_header *header = (struct profile_header *)address;
    /* Other writers go on meanwhile: copy until the copy holds all that it refers to. */
    for (uint64_t done = 0;;) {
        uint64_t used = __atomic_load_n(&mapping_store.header->used_bytes, __ATOMIC_RELAXED);
        used = used < mapping_store.mapped_bytes ? used : mapping_store.mapped_bytes;
        if (used <= done)
            break;
        memcpy((char *)header + done, (const char *)mapping_store.header + done, used - done);
        header->used_bytes = done = used;
    }
    copy = header;
}

void fork_copy_enter(void)
{
    if (!copy)
        return;
    gap_note(GAP_UNTRACED_PROCESS, "fork in a signal handler",
             "the handler had interrupted cprof, so the child's calls are not counted until exec");
    uint64_t bytes = mapping_store.mapped_bytes;
    KERNEL(mremap, copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping_store.header);
    copy = NULL;
}

void fork_copy_drop(void)
{
    if (copy)
        KERNEL(munmap, copy, mapping_store.mapped_bytes);
    copy = NULL;
}
