/* NVTX's C interface, from NVIDIA's own headers. Prints the levels that pushes and pops return. */
#include "tests/workloads/annotate/cases.h"

#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>

static nvtxEventAttributes_t attributes(nvtxMessageType_t type, const void *message)
{
    nvtxEventAttributes_t event = {.version = NVTX_VERSION, .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE};
    event.messageType = type;
    event.message.ascii = message;
    return event;
}

static void *end_range(void *id)
{
    nvtxRangeEnd(*(nvtxRangeId_t *)id);
    return NULL;
}

static void forms(void)
{
    nvtxDomainHandle_t net = nvtxDomainCreateA("net"), disk = nvtxDomainCreateW(L"disk");
    nvtxEventAttributes_t ascii = attributes(NVTX_MESSAGE_TYPE_ASCII, "ascii");
    nvtxEventAttributes_t wide = attributes(NVTX_MESSAGE_TYPE_UNICODE, L"wide");
    nvtxEventAttributes_t known =
        attributes(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringA(net, "known"));
    nvtxEventAttributes_t known_wide =
        attributes(NVTX_MESSAGE_TYPE_REGISTERED, nvtxDomainRegisterStringW(NULL, L"known wide"));
    nvtxNameCategoryA(1, "unused");

    printf("%d ", nvtxRangePushA("outer"));
    printf("%d ", nvtxRangePushW(L"caf\u00e9 \u20ac \U0001f600"));
    printf("%d ", nvtxDomainRangePushEx(net, &known));
    printf("%d ", nvtxRangePop());
    printf("%d ", nvtxRangePushEx(&known_wide));
    sleep_ms(2);
    printf("%d ", nvtxDomainRangePop(NULL));
    printf("%d ", nvtxDomainRangePop(net));
    touch();
    nvtxMarkA("mark");
    nvtxMarkW(L"mark");
    nvtxMarkEx(&wide);
    nvtxDomainMarkEx(disk, &wide);
    printf("%d\n", nvtxRangePop());

    nvtxRangeId_t ids[] = {nvtxRangeStartA("span"), nvtxRangeStartW(L"span"),
                           nvtxRangeStartEx(&ascii), nvtxDomainRangeStartEx(disk, &ascii)};
    sleep_ms(2);
    run_thread(end_range, &ids[0]);
    nvtxRangeEnd(ids[2]);
    nvtxRangeEnd(ids[1]);
    nvtxDomainRangeEnd(disk, ids[3]);
    nvtxDomainDestroy(net);
}

static void many_open(void)
{
    static nvtxRangeId_t ids[100000];
    for (int i = 0; i < 100000; i++)
        ids[i] = nvtxRangeStartA("span");
    for (int i = 0; i < 100000; i++)
        nvtxRangeEnd(ids[i * 7 % 100000]);
}

static void misuse(void)
{
    CHECK(nvtxRangePop() < 0);
    nvtxRangePushA("outer");
    nvtxRangePushA(NULL);
    nvtxRangePushEx(NULL);
    nvtxRangePop();
    nvtxRangePop();
    touch();
    nvtxRangePop();
    nvtxRangeId_t id = nvtxRangeStartA("twice");
    nvtxRangeEnd(id);
    nvtxRangeEnd(id);
    nvtxRangeStartA("open");
}

int main(int argc, char **argv)
{
    CASE(forms);
    CASE(many_open);
    CASE(misuse);
    return 2;
}
#endif
