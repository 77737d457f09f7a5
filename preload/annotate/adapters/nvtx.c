/* NVTX v3. Each module that was built with its headers loads the library that
 * NVTX_INJECTION64_PATH names, and lets it fill tables of function pointers: two for the core, and
 * one for each extension. */
#include <wchar.h>

#include "preload/annotate/adapters/nvtx_schema.h"
#include "preload/annotate/lookup.h"
#include "preload/annotate/span.h"
#include "preload/annotate/task.h"
#include "preload/profile/gap.h"
#include "preload/runtime/runtime.h"

enum { NVTX_CALLBACKS_TABLE = 1, NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };

/* As an event's payload_type: `payload` points to an array, whose length is in `reserved`. */
#define NVTX_PAYLOAD_ARRAY 0xdfbd0009U

/* Wide names are converted on the stack, and cut to this. */
enum { WIDE_NAME_BYTES = 512 };

typedef void (*nvtx_function)(void);

struct nvtx_callbacks {
    size_t size;
    int (*module_table)(int module, nvtx_function ***table, unsigned *count);
};

struct nvtx_event {
    uint16_t version, size;
    uint32_t category, color_type, color, payload_type, reserved;
    uint64_t payload;
    int32_t message_type; /* enum nvtx_message_type */
    const void *message;
};

static void add_utf8(struct text *text, uint32_t code)
{
    if (code > 0x10ffff || (code >= 0xd800 && code < 0xe000))
        code = 0xfffd;
    unsigned tails = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
    char bytes[4] = {(char)(tails ? 0xff80 >> tails | code >> 6 * tails : code)};
    for (unsigned i = 1; i <= tails; i++)
        bytes[i] = (char)(0x80 | (code >> 6 * (tails - i) & 0x3f));
    text_append(text, bytes, tails + 1);
}

static NOINLINE const struct name *lookup_wide(enum name_role role, const struct name *kind,
                                               const wchar_t *wide, size_t most_characters,
                                               const char *caller)
{
    TEXT_LOCAL(text, WIDE_NAME_BYTES);
    for (size_t i = 0; wide && i < most_characters && wide[i]; i++) {
        if (text.size + 4 >= WIDE_NAME_BYTES) {
            lookup_note_cut();
            break;
        }
        add_utf8(&text, (uint32_t)wide[i]);
    }
    return lookup_text(role, kind, wide ? text.bytes : NULL, caller);
}

/* A null handle is the default domain. */
INLINE const struct name *domain_of(const void *handle, const char *caller)
{
    return handle ? lookup_handle(NAME_KIND, handle, caller) : lookup_builtin(KIND_NVTX);
}

INLINE const struct name *message_name(enum name_role role, const struct name *kind, int32_t type,
                                       const void *message, const char *caller)
{
    if (type == NVTX_WIDE)
        return lookup_wide(role, kind, message, SIZE_MAX, caller);
    if (type != NVTX_REGISTERED)
        return lookup_text(role, kind, type == NVTX_ASCII ? message : "(unnamed)", caller);
    struct name *string = lookup_handle(NAME_STRING, message, caller);
    return string && kind ? name_op_quickly(role, kind, string) : NULL;
}

static NOINLINE const struct name *payload_name(enum name_role role, const void *handle,
                                                const struct name *kind,
                                                const struct nvtx_event *event, const char *caller)
{
    struct nvtx_message message =
        nvtx_schema_message(handle, (const void *)event->payload, event->reserved);
    if (!message.most_characters)
        return message_name(role, kind, message.type, message.text, caller);
    return message.type == NVTX_WIDE
               ? lookup_wide(role, kind, message.text, message.most_characters, caller)
               : lookup_bounded(role, kind, message.text, message.most_characters, caller);
}

/* Names in the default domain stand alone; others are "domain/name". */
INLINE const struct name *event_name(const void *handle, const struct name *domain, bool mark,
                                     const struct nvtx_event *event, const char *caller)
{
    enum name_role role =
        handle ? (mark ? NAME_DOMAIN_MARK : NAME_TASK) : (mark ? NAME_MARK : NAME_SCOPE);
    if (UNLIKELY(!event || event->size < sizeof *event)) {
        misuse_note(caller, NULL, "the attributes are null or have no size");
        return NULL;
    }
    if (UNLIKELY(event->message_type == NVTX_UNNAMED) && event->payload_type == NVTX_PAYLOAD_ARRAY)
        return payload_name(role, handle, domain, event, caller);
    return message_name(role, domain, event->message_type, event->message, caller);
}

INLINE void mark(const void *handle, const struct nvtx_event *event, struct origin origin)
{
    span_mark(event_name(handle, domain_of(handle, "nvtxMark"), true, event, "nvtxMark"), origin);
}

INLINE uint64_t start(const void *handle, const struct nvtx_event *event, struct origin origin)
{
    const char *caller = "nvtxRangeStart";
    uint64_t id = span_new_id();
    if (annotator_set_get())
        span_start(SPAN_OURS, id,
                   event_name(handle, domain_of(handle, caller), false, event, caller), origin);
    return id;
}

INLINE int push(const void *handle, const struct nvtx_event *event, struct origin origin)
{
    const struct name *domain = domain_of(handle, "nvtxRangePush");
    return task_push(domain, event_name(handle, domain, false, event, "nvtxRangePush"), origin.site,
                     origin.position, NULL);
}

/* NVTX has five forms of each: with a domain and attributes, with attributes, with a string of
 * either width, and with a domain and payloads.
 * `finish` is "return" for those that have a result. */
#define STRING_EVENT(type, text)                                                                   \
    &(struct nvtx_event)                                                                           \
    {                                                                                              \
        .size = sizeof(struct nvtx_event), .message_type = type, .message = text                   \
    }
#define PAYLOAD_EVENT(payloads, count)                                                             \
    &(struct nvtx_event)                                                                           \
    {                                                                                              \
        .size = sizeof(struct nvtx_event), .payload_type = NVTX_PAYLOAD_ARRAY,                     \
        .reserved = (uint32_t)count, .payload = (uintptr_t)payloads                                \
    }
#define ALL_FORMS(result, finish, verb)                                                            \
    static result verb##_payload(const void *domain, const void *payloads, size_t count)           \
    {                                                                                              \
        finish verb(domain, PAYLOAD_EVENT(payloads, count), ORIGIN(NULL));                         \
    }                                                                                              \
    static result verb##_domain(const void *domain, const struct nvtx_event *event)                \
    {                                                                                              \
        finish verb(domain, event, ORIGIN(NULL));                                                  \
    }                                                                                              \
    static result verb##_event(const struct nvtx_event *event)                                     \
    {                                                                                              \
        finish verb(NULL, event, ORIGIN(NULL));                                                    \
    }                                                                                              \
    static result verb##_ascii(const char *text)                                                   \
    {                                                                                              \
        finish verb(NULL, STRING_EVENT(NVTX_ASCII, text), ORIGIN(NULL));                           \
    }                                                                                              \
    static result verb##_wide(const wchar_t *text)                                                 \
    {                                                                                              \
        finish verb(NULL, STRING_EVENT(NVTX_WIDE, text), ORIGIN(NULL));                            \
    }

ALL_FORMS(void, , mark)
ALL_FORMS(uint64_t, return, start)
ALL_FORMS(int, return, push)

static void end(uint64_t id)
{
    span_stop(SPAN_OURS, id, ARCH_CALL_POSITION(), "nvtxRangeEnd");
}

static void end_domain(const void *domain, uint64_t id)
{
    (void)domain;
    end(id);
}

static int pop_domain(const void *domain)
{
    return task_pop(domain_of(domain, "nvtxRangePop"), ARCH_CALL_POSITION(), "nvtxRangePop");
}

static int pop(void)
{
    return task_pop(lookup_builtin(KIND_NVTX), ARCH_CALL_POSITION(), "nvtxRangePop");
}

static void *register_ascii(const void *domain, const char *text)
{
    (void)domain;
    return name_handle(lookup_text(NAME_STRING, NULL, text, "nvtxDomainRegisterString"));
}

static void *register_wide(const void *domain, const wchar_t *text)
{
    (void)domain;
    return name_handle(lookup_wide(NAME_STRING, NULL, text, SIZE_MAX, "nvtxDomainRegisterString"));
}

static void *create_ascii(const char *text)
{
    return name_handle(lookup_text(NAME_KIND, NULL, text, "nvtxDomainCreate"));
}

static void *create_wide(const wchar_t *text)
{
    return name_handle(lookup_wide(NAME_KIND, NULL, text, SIZE_MAX, "nvtxDomainCreate"));
}

/* NVTX turns the entries that we leave alone into no-ops. */
#define ATTACH(table, id, function) (*table[id] = (nvtx_function)function)
enum { NVTX_LAST_ATTACHED = 13 };

static nvtx_function **module_table(const struct nvtx_callbacks *callbacks, int module)
{
    nvtx_function **table;
    unsigned count;
    return callbacks->module_table(module, &table, &count) && count > NVTX_LAST_ATTACHED ? table
                                                                                         : NULL;
}

EXPORT int InitializeInjectionNvtx2(const void *(*export_table)(uint32_t id))
{
    const struct nvtx_callbacks *callbacks = export_table(NVTX_CALLBACKS_TABLE);
    if (!callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    nvtx_function **core = module_table(callbacks, NVTX_MODULE_CORE);
    nvtx_function **domains = module_table(callbacks, NVTX_MODULE_DOMAINS);
    if (!core || !domains)
        return 0;
    ATTACH(core, 1, mark_event);
    ATTACH(core, 2, mark_ascii);
    ATTACH(core, 3, mark_wide);
    ATTACH(core, 4, start_event);
    ATTACH(core, 5, start_ascii);
    ATTACH(core, 6, start_wide);
    ATTACH(core, 7, end);
    ATTACH(core, 8, push_event);
    ATTACH(core, 9, push_ascii);
    ATTACH(core, 10, push_wide);
    ATTACH(core, 11, pop);
    ATTACH(domains, 1, mark_domain);
    ATTACH(domains, 2, start_domain);
    ATTACH(domains, 3, end_domain);
    ATTACH(domains, 4, push_domain);
    ATTACH(domains, 5, pop_domain);
    ATTACH(domains, 10, register_ascii);
    ATTACH(domains, 11, register_wide);
    ATTACH(domains, 12, create_ascii);
    ATTACH(domains, NVTX_LAST_ATTACHED, create_wide);
    return 1;
}

static uint8_t domain_is_enabled(void)
{
    return 1;
}

static void submit_deferred(void)
{
    if (runtime_ready())
        gap_note(GAP_UNTRACED_CALLS, "nvtxEventSubmit",
                 "events that the program times itself and submits later are not kept");
}

struct nvtx_extension {
    uint16_t version, size, module, compatibility;
    size_t segment_count;
    const struct {
        size_t id, slot_count;
        nvtx_function *slots;
    } * segments;
};

/* Only the payload extension has ranges. The others, for counters and memory, stay no-ops. A
 * function here may declare fewer arguments than it gets. */
EXPORT int InitializeInjectionNvtxExtension(const struct nvtx_extension *extension)
{
    enum { PAYLOAD_EXTENSION = 2, PAYLOAD_SLOTS = 18 };
    if (extension->module != PAYLOAD_EXTENSION || !extension->segment_count ||
        extension->segments->slot_count < PAYLOAD_SLOTS)
        return 1;
    nvtx_function *slots = extension->segments->slots;
    slots[0] = (nvtx_function)nvtx_schema_register;
    slots[2] = (nvtx_function)mark_payload;
    slots[3] = (nvtx_function)push_payload;
    slots[4] = (nvtx_function)pop_domain;
    slots[5] = (nvtx_function)start_payload;
    slots[6] = (nvtx_function)end_domain;
    slots[7] = (nvtx_function)domain_is_enabled;
    slots[16] = slots[17] = submit_deferred;
    return 1;
}
