/* NVTX v3. Each module that was built with its headers loads the library that
 * NVTX_INJECTION64_PATH names, and lets it fill two tables of function pointers. */
#include <wchar.h>

#include "preload/annotate/lookup.h"
#include "preload/annotate/span.h"
#include "preload/annotate/task.h"

enum { NVTX_CALLBACKS_TABLE = 1, NVTX_MODULE_CORE = 1, NVTX_MODULE_DOMAINS = 5 };
enum nvtx_message { NVTX_ASCII = 1, NVTX_WIDE, NVTX_REGISTERED };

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
    int32_t message_type; /* enum nvtx_message */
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
                                               const wchar_t *wide, const char *caller)
{
    TEXT_LOCAL(text, WIDE_NAME_BYTES);
    for (size_t i = 0; wide && wide[i] && text.size + 4 < WIDE_NAME_BYTES; i++)
        add_utf8(&text, (uint32_t)wide[i]);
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
        return lookup_wide(role, kind, message, caller);
    if (type != NVTX_REGISTERED)
        return lookup_text(role, kind, type == NVTX_ASCII ? message : "(unnamed)", caller);
    struct name *string = lookup_handle(NAME_STRING, message, caller);
    return string && kind ? name_op_quickly(role, kind, string) : NULL;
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
    span_start(SPAN_OURS, id, event_name(handle, domain_of(handle, caller), false, event, caller),
               origin);
    return id;
}

INLINE int push(const void *handle, const struct nvtx_event *event, struct origin origin)
{
    const struct name *domain = domain_of(handle, "nvtxRangePush");
    return task_push(domain, event_name(handle, domain, false, event, "nvtxRangePush"), origin.site,
                     origin.position, NULL);
}

/* NVTX has four forms of each: with a domain and attributes, with attributes, and with a string of
 * either width. `finish` is "return" for those that have a result. */
#define STRING_EVENT(type, text)                                                                   \
    &(struct nvtx_event)                                                                           \
    {                                                                                              \
        .size = sizeof(struct nvtx_event), .message_type = type, .message = text                   \
    }
#define FOUR_FORMS(result, finish, verb)                                                           \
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

FOUR_FORMS(void, , mark)
FOUR_FORMS(uint64_t, return, start)
FOUR_FORMS(int, return, push)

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
    return name_handle(lookup_wide(NAME_STRING, NULL, text, "nvtxDomainRegisterString"));
}

static void *create_ascii(const char *text)
{
    return name_handle(lookup_text(NAME_KIND, NULL, text, "nvtxDomainCreate"));
}

static void *create_wide(const wchar_t *text)
{
    return name_handle(lookup_wide(NAME_KIND, NULL, text, "nvtxDomainCreate"));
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
