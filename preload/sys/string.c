/* The string functions that the library calls, bound inside it. libc's would clobber the vector
 * registers under a return stub, cost a relocation each, and could be the program's own. */
#include <stddef.h>
#include <stdint.h>

#include "preload/sys/compiler.h"

/* A last word that overlaps the one before spares a loop over the odd bytes, which would be
 * mispredicted for each path. */
typedef uint64_t __attribute__((may_alias, aligned(1))) loose_word;

HIDDEN void *memmove(void *to, const void *from, size_t size)
{
    char *out = to;
    const char *in = from;
    if ((uintptr_t)out - (uintptr_t)in < size) {
        while (size--)
            out[size] = in[size];
        return to;
    }
    if (size < 8) {
        for (size_t at = 0; at < size; at++)
            out[at] = in[at];
        return to;
    }
    uint64_t last = *(const loose_word *)(in + size - 8);
    for (size_t at = 0; at + 8 < size; at += 8)
        *(loose_word *)(out + at) = *(const loose_word *)(in + at);
    *(loose_word *)(out + size - 8) = last;
    return to;
}

HIDDEN void *memcpy(void *to, const void *from, size_t size) __attribute__((alias("memmove")));

HIDDEN void *memset(void *to, int byte, size_t size)
{
    char *out = to;
    size_t at = 0;
    for (; at + 8 <= size; at += 8)
        *(loose_word *)(out + at) = 0x0101010101010101U * (unsigned char)byte;
    for (; at < size; at++)
        out[at] = (char)byte;
    return to;
}

HIDDEN int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right;
    size_t at = 0;
    while (at + 8 <= size && *(const loose_word *)(a + at) == *(const loose_word *)(b + at))
        at += 8;
    if (at && size - at < 8 &&
        *(const loose_word *)(a + size - 8) == *(const loose_word *)(b + size - 8))
        return 0;
    for (; at < size; at++)
        if (a[at] != b[at])
            return a[at] - b[at];
    return 0;
}

/* What clang turns an equality test into. */
HIDDEN int bcmp(const void *left, const void *right, size_t size) __attribute__((alias("memcmp")));

HIDDEN void *memchr(const void *bytes, int byte, size_t size)
{
    for (const unsigned char *at = bytes; size; size--, at++)
        if (*at == (unsigned char)byte)
            return (void *)at;
    return NULL;
}

HIDDEN size_t strnlen(const char *string, size_t limit)
{
    size_t size = 0;
    while (size < limit && string[size])
        size++;
    return size;
}

HIDDEN size_t strlen(const char *string)
{
    return strnlen(string, SIZE_MAX);
}

HIDDEN int strncmp(const char *left, const char *right, size_t limit)
{
    for (size_t at = 0; at < limit; at++)
        if (left[at] != right[at] || !left[at])
            return (unsigned char)left[at] - (unsigned char)right[at];
    return 0;
}

HIDDEN int strcmp(const char *left, const char *right)
{
    return strncmp(left, right, SIZE_MAX);
}

HIDDEN char *strchr(const char *string, int byte)
{
    for (; *string != (char)byte; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

HIDDEN char *strrchr(const char *string, int byte)
{
    const char *last = NULL;
    do {
        if (*string == (char)byte)
            last = string;
    } while (*string++);
    return (char *)last;
}

HIDDEN char *strstr(const char *string, const char *part)
{
    size_t size = strlen(part);
    for (; strncmp(string, part, size) != 0; string++)
        if (!*string)
            return NULL;
    return (char *)string;
}

HIDDEN size_t strcspn(const char *string, const char *ends)
{
    size_t size = 0;
    while (!strchr(ends, string[size]))
        size++;
    return size;
}

HIDDEN size_t strspn(const char *string, const char *accepted)
{
    size_t size = 0;
    while (string[size] && strchr(accepted, string[size]))
        size++;
    return size;
}

HIDDEN char *strpbrk(const char *string, const char *ends)
{
    string += strcspn(string, ends);
    return *string ? (char *)string : NULL;
}
