#include "preload/hook/inside/part.h"

#include "preload/arch/moved.h"
#include "preload/record/lanes.h"
#include "preload/record/record.h"
#include "preload/runtime/runtime.h"

/* A head that jumps to its part leaves no return address of its own, but its frame is on top. */
static bool continues_open_call(uint32_t op, uintptr_t position)
{
    struct lane *lane = runtime_ready() ? lane_acquire(position) : NULL;
    if (!lane)
        return false;
    bool continues = lane->top != lane->frames && lane->top->stack_pointer == position &&
                     record_op(lane_at(lane, lane->top->record)) == op;
    lane_release(lane);
    return continues;
}

const void *part_route(const struct hook *gate_hook, const struct stub_call *call)
{
    const struct moved_entry *entry = moved_entry_around((uintptr_t)gate_hook->target);
    const struct hook *counting = gate_hook->next;
    bool is_from_head = arch_is_stub(call->site)
                            ? continues_open_call(counting->op, (uintptr_t)(call + 1))
                            : call->site - 1 - entry->head < entry->head_bytes;
    return is_from_head ? gate_hook->target : counting->thunk;
}
