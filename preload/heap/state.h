/* What the modules of this folder share. */
#ifndef CPROF_PRELOAD_HEAP_STATE_H
#define CPROF_PRELOAD_HEAP_STATE_H

#include "common/format/heap.h"
#include "preload/heap/blocks.h"
#include "preload/thread/lane.h"

/* A lane's part in following blocks. It is used only while the lane is held. */
struct heap_lane {
    int64_t unflushed_bytes; /* what the lane has added to the process's live bytes, unannounced */
    uint64_t batch_bytes;    /* how far from 0 that may go */
    uint64_t random;
    profile_ref thread; /* whose owners the index has */
    uint32_t owner_count, owner_capacity;
    struct owner_slot *owners;
    struct block_hints hints;
};

/* So many blocks, which have so many bytes in all. */
struct heap_weight {
    uint64_t blocks, bytes;
};

#endif
