/* The library's own memmove and memcmp, which take the place of libc's here, and its hash: at every
 * small size and overlap, against loops over bytes. */
#include <string.h>

#include "preload/sys/hash.h"
#include "tests/unit/check.h"

enum { MOST = 40, ROOM = 2 * MOST };

static void fill(unsigned char *bytes)
{
    for (size_t i = 0; i < ROOM; i++)
        bytes[i] = (unsigned char)(i + 1);
}

static void check_move(size_t size, size_t from, size_t to)
{
    unsigned char bytes[ROOM];
    fill(bytes);
    CHECK(memmove(bytes + to, bytes + from, size) == bytes + to);
    for (size_t i = 0; i < ROOM; i++)
        CHECK(bytes[i] == (i - to < size ? i - to + from : i) + 1);
}

static void check_difference(size_t size, size_t at)
{
    unsigned char one[ROOM], other[ROOM];
    fill(one);
    fill(other);
    other[at] = 200;
    bool differ = at < size;
    CHECK(differ ? memcmp(one, other, size) < 0 : memcmp(one, other, size) == 0);
    CHECK(differ ? memcmp(other, one, size) > 0 : memcmp(other, one, size) == 0);
    CHECK((hash_bytes(0, one, size) != hash_bytes(0, other, size)) == differ);
}

int main(void)
{
    for (size_t size = 0; size <= MOST; size++) {
        for (size_t at = 0; at <= MOST; at++) {
            check_difference(size, at);
            check_move(size, at, MOST / 2);
        }
    }
    return 0;
}
