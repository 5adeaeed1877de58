/* Uses NVTX through NVIDIA's own headers, and knows nothing of Swimlane. */
#include <nvtx3/nvToolsExt.h>

#include <assert.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static nvtxRangeId_t transfer;

static nvtxEventAttributes_t event_of(nvtxMessageType_t kind, nvtxMessageValue_t message)
{
    return (nvtxEventAttributes_t){ .version = NVTX_VERSION,
                                    .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                    .messageType = (int32_t)kind,
                                    .message = message };
}

static void *finish_transfer(void *unused)
{
    nvtxNameOsThreadW((uint32_t)syscall(SYS_gettid), L"copier é");
    nvtxRangePushW(L"wide é€𝄞");
    nvtxRangeEnd(transfer);
    nvtxRangePop();
    return unused;
}

static void cross_domains(void)
{
    nvtxDomainHandle_t domain = nvtxDomainCreateA("NCCL");
    nvtxStringHandle_t text = nvtxDomainRegisterStringA(domain, "ncclAllReduce");
    nvtxEventAttributes_t event =
        event_of(NVTX_MESSAGE_TYPE_REGISTERED, (nvtxMessageValue_t){ .registered = text });
    event.payloadType = NVTX_PAYLOAD_TYPE_INT32;
    event.payload.iValue = -5;
    nvtxRangePushA("default");
    assert(nvtxDomainRangePushEx(domain, &event) == 0);
    nvtxRangePop();
    assert(nvtxDomainRangePop(nvtxDomainCreateW(L"NCCL")) == 0);

    nvtxDomainNameCategoryA(domain, 3, "ring");
    event = event_of(NVTX_MESSAGE_TYPE_ASCII, (nvtxMessageValue_t){ .ascii = "proxy" });
    event.category = 3;
    event.payloadType = NVTX_PAYLOAD_TYPE_UNSIGNED_INT64;
    event.payload.ullValue = 1ull << 40;
    nvtxDomainRangeEnd(domain, nvtxDomainRangeStartEx(domain, &event));
    nvtxDomainMarkEx(domain, &event);
    nvtxDomainDestroy(domain);
}

static void fork_inside_a_range(void)
{
    nvtxRangePushA("parent");
    if (!fork()) {
        nvtxRangePop();
        nvtxRangeEnd(nvtxRangeStartA("child"));
        _exit(0);
    }
    wait(NULL);
    nvtxRangePop();
}

int main(void)
{
    pthread_t thread;
    assert(nvtxRangePop() < 0);
    assert(nvtxRangePushA("outer") == 0);
    nvtxNameOsThreadA((uint32_t)getpid(), "trainer");
    assert(nvtxRangePushA("aten::mm, seq = 7, op_id = 81") == 1);
    nvtxMarkA("here");
    transfer = nvtxRangeStartA("transfer");
    assert(nvtxRangePop() == 1);
    assert(nvtxRangePop() == 0);
    pthread_create(&thread, NULL, finish_transfer, NULL);
    pthread_join(thread, NULL);
    cross_domains();
    fork_inside_a_range();
    return 0;
}
