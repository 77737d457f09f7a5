/* What the two protobuf formats share. */
#ifndef CPROF_CLI_OUTPUT_EXPORT_WIRE_H
#define CPROF_CLI_OUTPUT_EXPORT_WIRE_H

#include <protobuf-c/protobuf-c.h>

#include "common/query/names.h"

typedef void wire_append(void *context, const uint8_t *bytes, size_t size);

/* Packs a message, and hands it to `append` in pieces. Messages of one type that follow each other
 * read as one whose lists are joined, so a file is written an element at a time. */
void wire_write(const ProtobufCMessage *message, wire_append *append, void *context);

/* Numbers pointers from 1, in order of first sight. */
uint64_t wire_number(struct map *numbers, struct names *names, const void *pointer, bool *is_new);

/* Users' bytes as valid UTF-8. */
char *wire_string(struct names *names, const char *string);

#endif
