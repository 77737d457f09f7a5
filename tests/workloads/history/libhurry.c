/* Makes the profile's time pass $HURRY times as fast, by changing the rate of its clock.
 * With $TIMELESS its start also moves to the far future, so that no second ever ends. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/format/format.h"

__attribute__((constructor)) static void hurry(void)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    for (char line[4096]; maps && fgets(line, sizeof line, maps);) {
        struct profile_header *header = (struct profile_header *)strtoul(line, NULL, 16);
        if (!strstr(line, " rw-s 00000000 ") || memcmp(header->magic, PROFILE_MAGIC, 8) != 0)
            continue;
        if (getenv("TIMELESS"))
            header->start_ticks += 1UL << 55;
        /* So far ahead that the rate is never measured again. */
        header->calibrated_ticks = header->start_ticks + (1UL << 56);
        header->ns_per_tick_q32 =
            (uint64_t)((double)header->ns_per_tick_q32 * strtod(getenv("HURRY") ?: "1", NULL));
        fclose(maps);
        return;
    }
    abort();
}
