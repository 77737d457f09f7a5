#include "cli/output/export/wire.h"

#include <string.h>

struct relay {
    ProtobufCBuffer buffer;
    wire_append *append;
    void *context;
};

static void relay_bytes(ProtobufCBuffer *buffer, size_t size, const uint8_t *bytes)
{
    struct relay *relay = (struct relay *)buffer;
    if (size)
        relay->append(relay->context, bytes, size);
}

void wire_write(const ProtobufCMessage *message, wire_append *append, void *context)
{
    /* Packing in pieces measures each inner message again at every level. */
    uint8_t whole[4096];
    if (protobuf_c_message_get_packed_size(message) <= sizeof whole) {
        append(context, whole, protobuf_c_message_pack(message, whole));
        return;
    }
    struct relay relay = {{relay_bytes}, append, context};
    protobuf_c_message_pack_to_buffer(message, &relay.buffer);
}

uint8_t *wire_end_field(uint8_t *field, uint8_t *end)
{
    uint8_t length[WIRE_MOST_VARINT_BYTES], *content = field + 2;
    size_t size = (size_t)(end - content);
    size_t extra = (size_t)(wire_put_varint(length, size) - length) - 1;
    if (extra)
        memmove(content + extra, content, size);
    return wire_put_varint(field + 1, size) + size;
}

uint64_t wire_number(struct map *numbers, struct names *names, const void *pointer, bool *is_new)
{
    struct {
        const void *pointer;
        uint64_t number;
    } *entry = map_get(numbers, names->pool, &pointer, sizeof pointer, sizeof *entry);
    *is_new = !entry->number;
    if (*is_new)
        entry->number = numbers->entries.count;
    return entry->number;
}

char *wire_string(struct names *names, const char *string)
{
    TEXT_LOCAL(text, 1 << 16);
    text_escaped(&text, string, strnlen(string, text.capacity / 4 - 1));
    return (char *)names_text(names, text.bytes, text.size);
}
