/* A library that is short of memory does not make its input look damaged. */
#include "capture/bundle.h"
#include "json/value.h"

#include <criterion/criterion.h>
#include <dlfcn.h>
#include <errno.h>
#include <zlib.h>

static int allocations_left;
static bool zlib_is_starved;

static void *ration(size_t bytes)
{
    if (allocations_left-- > 0)
        return malloc(bytes);
    errno = ENOMEM;
    return NULL;
}

Test(scarce, json_is_parsed_or_the_want_of_memory_is_told)
{
    const char text[] = "{\"kind\": \"lane\", \"list\": [1, {\"name\": \"core\"}]}";
    struct swl_error error;
    json_t *value = NULL;
    json_set_alloc_funcs(ration, free);
    for (int granted = 0; !value; granted++) {
        allocations_left = granted;
        int rc = swl_json_parse(text, strlen(text), &value, &error);
        cr_assert_eq(rc, value ? 0 : SWL_ERROR_MEMORY, "with %d allocations", granted);
    }
    json_decref(value);
    allocations_left = 100;
    cr_assert(swl_json_parse(text, 20, &value, &error) == 0 && !value);
}

int uncompress(Bytef *to, uLongf *room, const Bytef *from, uLong bytes)
{
    __typeof__(uncompress) *real = dlsym(RTLD_NEXT, "uncompress");
    return zlib_is_starved ? Z_MEM_ERROR : real(to, room, from, bytes);
}

Test(scarce, a_bundle_that_cannot_be_expanded_is_not_malformed)
{
    static struct swl_bundler bundler;
    static struct swl_bundle bundle;
    size_t bytes;
    swl_bundler_add(&bundler, &(struct swl_bundled){ SWL_CHUNK_META, .bytes = 2 }, "{}");
    uint8_t *payload = swl_bundler_close(&bundler, &bytes);
    cr_assert_eq(swl_bundle_open(&bundle, payload, bytes), 1);
    zlib_is_starved = true;
    cr_assert_eq(swl_bundle_open(&bundle, payload, bytes), -1);
    free(payload);
}
