#include "preload/profile/mapping.h"

struct store mapping_store;
uint64_t mapping_decoy[STORE_TAIL_BYTES / sizeof(uint64_t)];

_Static_assert(sizeof(struct profile_histogram) + HISTOGRAM_FIRST_BUCKETS * sizeof(uint32_t) <=
                       STORE_TAIL_BYTES &&
                   sizeof(struct profile_thread) <= STORE_TAIL_BYTES,
               "the largest objects that a ref in the profile can lead to");

struct mapped_text mapping_text(profile_ref ref, size_t most_bytes)
{
    const struct profile_text *text = mapping_at(ref);
    size_t size = SHARED(text->size);
    if (!ref || size > most_bytes || !mapping_holds(ref, sizeof *text + size) ||
        !mapping_holds(ref, STORE_TAIL_BYTES))
        return (struct mapped_text){"", 0};
    return (struct mapped_text){text->bytes, size};
}
