/* The schemas of NVTX's payload extension, as far as they name an event. Lock-free. */
#ifndef CPROF_PRELOAD_ANNOTATE_ADAPTERS_NVTX_SCHEMA_H
#define CPROF_PRELOAD_ANNOTATE_ADAPTERS_NVTX_SCHEMA_H

#include <stddef.h>
#include <stdint.h>

enum nvtx_message_type { NVTX_UNNAMED, NVTX_ASCII, NVTX_WIDE, NVTX_REGISTERED };

struct nvtx_message {
    int32_t type; /* enum nvtx_message_type */
    const void *text;
    size_t most_characters; /* of text that lies in a payload and may lack a NUL; else 0 */
};

struct nvtx_payload {
    uint64_t schema_id;
    size_t size;
    const char *bytes;
};

struct nvtx_schema_attributes;

/* nvtxPayloadSchemaRegister. Returns the schema's id, or 0 on failure. */
uint64_t nvtx_schema_register(const void *domain, const struct nvtx_schema_attributes *attributes);

/* The first message among the payloads, or else the name of the first schema that has one. */
struct nvtx_message nvtx_schema_message(const void *domain, const struct nvtx_payload *payloads,
                                        size_t count);

#endif
