/* What a job asks of its runner. */
#include "base/host_clock.h"
#include "job/host_region.h"
#include "job/host_spans.h"

#include <stdatomic.h>
#include <unistd.h>

#define PATIENCE_NS 5000000000

void swl_host_trigger(void)
{
    struct swl_host_requests *requests = swl_host_spans_requests();
    if (requests)
        atomic_compare_exchange_strong(&requests->trigger_ns, &(int64_t){ 0 }, swl_host_now().ns);
}

void swl_host_resume(void)
{
    struct swl_host_requests *requests = swl_host_spans_requests();
    int64_t until_ns = swl_host_now().ns + PATIENCE_NS;
    if (!requests)
        return;
    requests->resume = true;
    while (requests->paused && swl_host_now().ns < until_ns)
        usleep(200);
}
