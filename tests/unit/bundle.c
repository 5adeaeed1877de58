#include "capture/bundle.h"

#include <criterion/criterion.h>
#include <stdlib.h>
#include <string.h>

TestSuite(bundle, .timeout = 120);

static struct swl_bundler bundler;
static struct swl_bundle bundle;
static struct swl_bundled chunks[SWL_BUNDLE_CHUNKS];
static uint8_t payloads[SWL_BUNDLE_CHUNKS][SWL_BUNDLED_PAYLOAD_BYTES];
static unsigned short seed[3] = { 1 };

static uint32_t below(uint32_t bound)
{
    return (uint32_t)nrand48(seed) % bound;
}

/* From headers that never change, to ones in which every byte does. */
static uint32_t fill(void)
{
    uint32_t count = 0, changes = below(3) * below(200), most_bytes = below(3) * 256;
    for (struct swl_bundled chunk = { 0 }; swl_bundler_has_room(&bundler);
         chunks[count++] = chunk) {
        for (uint32_t i = 0; i < changes; i++)
            ((uint8_t *)&chunk)[below(sizeof chunk)] = (uint8_t)below(256);
        chunk.type = SWL_CHUNK_META + below(changes ? 3 : 1);
        chunk.bytes = below(most_bytes + 1);
        for (uint32_t i = 0; i < chunk.bytes; i++)
            payloads[count][i] = (uint8_t)below(256);
        swl_bundler_add(&bundler, &chunk, payloads[count]);
    }
    return count;
}

Test(bundle, chunks_come_back_as_they_went_in)
{
    for (int round = 0; round < 100; round++) {
        size_t bytes;
        uint32_t count = fill();
        uint8_t *payload = swl_bundler_close(&bundler, &bytes);
        cr_assert(bytes >= count && swl_bundle_open(&bundle, payload, bytes));
        cr_assert(bundle.count == count && !memcmp(bundle.chunks, chunks, count * sizeof *chunks));
        for (uint32_t i = 0; i < count; i++)
            cr_assert(!memcmp(bundle.payloads[i], payloads[i], chunks[i].bytes));
        free(payload);
    }
}

Test(bundle, malformed_content_is_refused_or_stays_within_bounds)
{
    int refused = 0;
    for (int round = 0; round < 200; round++) {
        size_t bytes;
        fill();
        bundler.bytes -= below(2) * below(bundler.bytes);
        for (int i = 0; i < 3; i++)
            bundler.raw[below(bundler.bytes)] = (uint8_t)below(256);
        uint8_t *payload = swl_bundler_close(&bundler, &bytes);
        bool opened = swl_bundle_open(&bundle, payload, bytes);
        for (uint32_t i = 0; opened && i < bundle.count; i++)
            cr_assert(bundle.payloads[i] + bundle.chunks[i].bytes <= bundle.raw + SWL_BUNDLE_BYTES);
        refused += !opened;
        free(payload);
    }
    cr_assert_gt(refused, 50);
}
