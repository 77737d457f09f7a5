/* Begins and ends ranges through NVTX's payload extension. With an argument: one very long name. */
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#include <nvtx3/nvToolsExtCounters.h>
#include <nvtx3/nvToolsExtPayload.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define ENTRY(kind, ...)                                                                           \
    {                                                                                              \
        .type = NVTX_PAYLOAD_ENTRY_TYPE_##kind, __VA_ARGS__                                        \
    }
#define MESSAGE .flags = NVTX_PAYLOAD_ENTRY_FLAG_EVENT_MESSAGE

static nvtxDomainHandle_t domain;

static uint64_t schema(const char *name, const nvtxPayloadSchemaEntry_t *entries, size_t count)
{
    nvtxPayloadSchemaAttr_t attributes = {.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NAME |
                                                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE |
                                                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                                                       NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES,
                                          .name = name,
                                          .type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC,
                                          .entries = entries,
                                          .numEntries = count};
    return nvtxPayloadSchemaRegister(domain, &attributes);
}

static int mark_long_name(const char *width)
{
    static char narrow[5000];
    static wchar_t wide[1000];
    if (!strcmp(width, "wide"))
        nvtxMarkW(wmemset(wide, L'w', 999));
    else
        nvtxMarkA(memset(narrow, 'n', sizeof narrow - 1));
    return 0;
}

int main(int argc, char **argv)
{
    if (argc > 1)
        return mark_long_name(argv[1]);
    domain = nvtxDomainCreateA("lib");
    struct {
        short number;
        const char *text;
    } pointed = {7, "pointed"};
    struct {
        char text[4], rest[4];
    } embedded = {{'a', 'b', 'c', 'd'}, "efg"};
    const nvtxPayloadSchemaEntry_t with_pointer[] = {ENTRY(SHORT), ENTRY(CSTRING, MESSAGE)};
    const nvtxPayloadSchemaEntry_t with_array[] = {
        ENTRY(CSTRING, MESSAGE, .arrayOrUnionDetail = 4)};
    nvtxPayloadData_t payloads[] = {
        {schema("nameless schema", with_pointer, 1), sizeof pointed, &pointed},
        {schema("unused", with_pointer, 2), sizeof pointed, &pointed},
        {schema("unused", with_array, 1), sizeof embedded, &embedded},
    };
    nvtxEventAttributes_t plain = {.version = NVTX_VERSION,
                                   .size = sizeof plain,
                                   .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                   .message.ascii = "plain"};
    nvtxEventAttributes_t carrier = {.version = NVTX_VERSION, .size = sizeof carrier};
    NVTX_PAYLOAD_EVTATTR_SET_MULTIPLE(carrier, payloads)

    char folder[4096];
    int levels[4];
    levels[0] = nvtxDomainRangePushEx(domain, &plain);
    levels[1] = nvtxRangePopPayload(domain, NULL, 0);
    levels[2] = nvtxRangePushPayload(domain, payloads, 2);
    int failed = !getcwd(folder, sizeof folder);
    levels[3] = nvtxDomainRangePop(domain);
    failed |= access("/", F_OK);
    nvtxDomainRangeEnd(domain, nvtxRangeStartPayload(domain, &payloads[2], 1));
    nvtxRangeEndPayload(domain, nvtxDomainRangeStartEx(domain, &carrier), NULL, 0);
    nvtxMarkPayload(domain, payloads, 1);
    nvtxMarkPayload(domain, NULL, 0);
    nvtxEventSubmit(domain, payloads, 1);
    nvtxCounterSampleInt64(domain, 1, 1);
    printf("enabled %d, levels %d %d %d %d\n", nvtxDomainIsEnabled(domain), levels[0], levels[1],
           levels[2], levels[3]);
    return failed;
}
#endif
