/* Writes the captures of ranks in lock step, each on a host of its own, of which one is slow. */
#include "spans/stream.h"
#include "swl_region.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define STEP_TICKS 2000000
#define COMPUTE_TICKS 1000000

enum {
    STEP,
    COMPUTE,
    EXCHANGE
};

static struct swl_error error;

static void require(bool fine)
{
    if (!fine) {
        fprintf(stderr, "lock_step: cannot write a capture\n");
        exit(1);
    }
}

static void introduce(struct swl_writer *writer, int rank)
{
    static const struct swl_name_meta texts[] = { { "step", 0 },
                                                  { "compute", 0 },
                                                  { "exchange", 0 } };
    static const char *const categories[] = { "work" };
    char id[32];
    snprintf(id, sizeof id, "rank %d", rank);
    struct swl_capture_meta capture = { id, .rank = rank, .world_size = -1, .host_instance = id };
    struct swl_epoch_meta epoch = { .instance = id,
                                    .counter = { 1000000000, .bits = 64, .step_ticks = 1 } };
    struct swl_names_meta names = { .name_count = SWL_COUNT(texts),
                                    .names = texts,
                                    .category_count = 1,
                                    .categories = categories };
    json_t *records[] = { swl_capture_meta_json(&capture),
                          swl_device_meta_json(&(struct swl_device_meta){ .name = "made up" }),
                          swl_epoch_meta_json(&epoch), swl_names_meta_json(&names) };
    for (size_t i = 0; i < SWL_COUNT(records); i++)
        require(!swl_writer_meta(writer, records[i], &error));
}

static void write_rank(const char *folder, int rank, uint64_t steps, bool slow)
{
    struct swl_stream stream = { .header.dropped_name = SWL_NO_NAME };
    struct swl_writer *writer;
    char path[4096];
    snprintf(path, sizeof path, "%s/%d.swl", folder, rank);
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0666);
    require(fd >= 0);
    require(!swl_writer_open(fd, path, &writer, &error));
    introduce(writer, rank);
    for (uint64_t step = 0; step < steps; step++) {
        uint64_t begin = step * STEP_TICKS, end = begin + STEP_TICKS - (uint64_t)random() % 1000;
        uint64_t computed =
            begin + COMPUTE_TICKS * (slow ? 3u : 2u) / 2 + (uint64_t)random() % 50000;
        const struct swl_entry entries[] = {
            { SWL_ENTRY_BEGIN, STEP, true, begin, .task = step },
            { SWL_ENTRY_BEGIN, COMPUTE, .ticks = begin },
            { SWL_ENTRY_END, COMPUTE, .ticks = computed },
            { SWL_ENTRY_BEGIN, EXCHANGE, .ticks = computed },
            { SWL_ENTRY_END, EXCHANGE, .ticks = end },
            { SWL_ENTRY_END, STEP, .ticks = end },
        };
        for (size_t i = 0; i < SWL_COUNT(entries); i++)
            require(swl_stream_add(&stream, &entries[i]));
        if (step % 4096 == 4095 || step + 1 == steps)
            require(!swl_stream_write(&stream, writer, &error));
    }
    struct swl_end_meta end = { "finished", -1, .kept = 6 * steps, .exact = true };
    require(!swl_writer_end(writer, swl_end_meta_json(&end), &error) && !close(fd));
    swl_writer_close(writer);
    swl_stream_free(&stream);
}

int main(int argc, char **argv)
{
    if (argc != 5) {
        fprintf(stderr, "usage: lock_step FOLDER RANKS STEPS SLOW_RANK\n");
        return 2;
    }
    for (int rank = 0; rank < strtol(argv[2], NULL, 10); rank++)
        write_rank(argv[1], rank, strtoull(argv[3], NULL, 10), rank == strtol(argv[4], NULL, 10));
    return 0;
}
