#include "cli/inside/draft.h"

void draft_add(struct draft *draft, const void *bytes, size_t size)
{
    if ((draft->overflows |= draft->size + size > PLAN_CODE_BYTES))
        return;
    memcpy(draft->function->code + draft->size, bytes, size);
    memset(draft->function->steps + draft->size, draft->step, size);
    draft->size += size;
}

void draft_link(struct draft *draft, unsigned at, uint64_t target, int addend, bool is_branch)
{
    if ((draft->overflows |= draft->link_count == PLAN_LINKS))
        return;
    struct plan_link *link = &draft->function->links[draft->link_count];
    link->kind = LINK_MODULE;
    link->at = (uint8_t)at;
    link->target = (int64_t)target;
    draft->links[draft->link_count].addend = addend;
    draft->links[draft->link_count++].is_branch = is_branch;
}

bool draft_finish(struct draft *draft, unsigned moved_end)
{
    for (unsigned i = 0; i < draft->link_count; i++) {
        struct plan_link *link = &draft->function->links[i];
        uint64_t offset = (uint64_t)link->target - draft->function->address;
        if (draft->links[i].is_branch && offset < moved_end) {
            link->kind = LINK_OWN_CODE;
            if (!(link->target = draft->places[offset]))
                return false;
        }
        link->target += draft->links[i].addend;
    }
    return !draft->overflows;
}
