#include "preload/record/inherited.h"

#include "preload/profile/intern.h"
#include "preload/record/record_search.h"

/* Records with the same names have different keys if, say, a library was loaded twice. */
enum { MOST_NAMESAKES = 64 };

profile_ref *inherited_place(const struct lane *lane, const struct record_names *names,
                             bool may_add)
{
    struct {
        profile_ref thread;
        struct record_names names;
        uint32_t namesakes;
    } key = {mapping_ref(lane->thread), *names, 0};
    for (; key.namesakes < MOST_NAMESAKES; key.namesakes++) {
        profile_ref *place = intern_heirloom(&key, sizeof key, may_add);
        profile_ref kept = place ? SHARED(*place) : 0;
        const struct profile_record *record = lane_at(lane, kept);
        if (!kept ||
            record_find(lane, record->key_site, record->key_place, record->key_object) != kept)
            return place;
    }
    return NULL;
}
