#include "preload/wrap/on_path.h"

#include "preload/record/late_subject.h"
#include "preload/wrap/names/paths.h"

file_name on_path_leave(uint32_t op, int folder, const char *path, uintptr_t site,
                        uintptr_t position, uint64_t start_ticks, uint32_t error)
{
    uint64_t end_ticks = start_ticks ? arch_ticks() : 0;
    file_name name = paths_name(folder, path, true);
    struct probe_call call = {op, .site = site, .position = position, .subject = name_ref(name)};
    struct probe_result result = {position, .outcome = error};
    struct probe_token token;
    if (UNLIKELY(!late_subject_leave(&call, name_is_light(name), &result, end_ticks, &token)) &&
        !probe_leave(&result, &end_ticks) && error)
        op_spill(op, 0, 1, 0);
    return name;
}
