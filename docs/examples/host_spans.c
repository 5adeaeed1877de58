/* A job that marks its own work: swimlane record -o run.swl -- ./host_spans */
#include <swimlane_host.h>

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static void *copy_inputs(void *unused)
{
    struct swl_lane *lane = swl_host_lane();
    swl_name copy = swl_host_name("transfer", "copy"), bytes = swl_host_name("transfer", "bytes");
    for (uint64_t tile = 0; tile < 3; tile++) {
        SWL_SCOPE_TASK(lane, copy, tile);
        swl_arg(lane, copy, bytes, 4096);
        usleep(500);
    }
    return unused;
}

static void launch(int layer)
{
    char text[32];
    snprintf(text, sizeof text, "launch layer %d", layer);
    SWL_SCOPE(swl_host_lane(), swl_host_name("runtime", text));
    usleep(1000);
}

int main(void)
{
    pthread_t copier;
    if (pthread_create(&copier, NULL, copy_inputs, NULL))
        return 1;
    for (int layer = 0; layer < 2; layer++)
        launch(layer);
    return pthread_join(copier, NULL);
}
