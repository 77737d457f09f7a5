/* What the two protobuf formats share. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_WIRE_H
#define CPROF_CLI_OUTPUT_EXPORT_WIRE_H

#include <protobuf-c/protobuf-c.h>

#include "common/query/names.h"

typedef void wire_append(void *context, const uint8_t *bytes, size_t size);

/* Packs a message, and hands it to `append` in pieces. Messages of one type that follow each other
 * read as one whose lists are joined, so a file is written an element at a time. */
void wire_write(const ProtobufCMessage *message, wire_append *append, void *context);

enum { WIRE_MOST_VARINT_BYTES = 10 };

/* These pack a message by hand, and each returns where to go on. */
static inline uint8_t *wire_put_varint(uint8_t *at, uint64_t number)
{
    for (; number >> 7; number >>= 7)
        *at++ = (uint8_t)(number | 0x80);
    *at = (uint8_t)number;
    return at + 1;
}

/* Of a message or a packed list, whose number is below 16. Its length is first taken to fit a byte.
 */
static inline uint8_t *wire_begin_field(uint8_t *field, unsigned number)
{
    *field = (uint8_t)(number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    return field + 2;
}

/* Needs room for a varint after `end`. */
uint8_t *wire_end_field(uint8_t *field, uint8_t *end);

/* Numbers pointers from 1, in order of first sight. */
uint64_t wire_number(struct map *numbers, struct names *names, const void *pointer, bool *is_new);

/* Users' bytes as valid UTF-8. */
char *wire_string(struct names *names, const char *string);

#endif
