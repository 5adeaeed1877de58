/* One device's table of names, which grows as kernels and their lists turn up. */
#ifndef SWL_GPU_NAMES_H
#define SWL_GPU_NAMES_H

#include "base/array.h"
#include "base/map.h"
#include "capture/writer.h"
#include "swl_collector.h"

#define SWL_GPU_NAME_OFF UINT32_MAX /* its category is not recorded */

/* For each name of a kernel's list, its number in the table or SWL_GPU_NAME_OFF. */
struct swl_gpu_list {
    const uint32_t *numbers;
    uint32_t count;
};

struct swl_gpu_names {
    SWL_ARRAY(struct swl_name_meta) names;
    char *categories[SWL_MAX_CATEGORIES];
    uint32_t category_count, written;
    struct swl_map by_text, by_list;
    SWL_ARRAY(uint32_t) lists; /* each is its count and its numbers */
    uint32_t missing;
    bool failed; /* memory ran out; swl_gpu_names_write() says so */
};

/* Past the table's limit, the number that stands for every later name. */
uint16_t swl_gpu_names_get(struct swl_gpu_names *names, const char *category, const char *text);

/* `list` may be NULL; `wanted` is as --categories gives it. The result lasts until the next call.
 */
struct swl_gpu_list swl_gpu_names_list(struct swl_gpu_names *names,
                                       const struct swl_name_entry *list, const char *wanted);

static inline uint32_t swl_gpu_list_name(struct swl_gpu_list list, uint32_t name)
{
    return name < list.count ? list.numbers[name] : SWL_MAX_NAMES;
}

bool swl_gpu_names_have_category(const struct swl_gpu_names *names, const char *name,
                                 size_t length);

/* Writes those from `written` on. */
int swl_gpu_names_write(struct swl_gpu_names *names, uint32_t device, struct swl_writer *writer,
                        struct swl_error *error);

void swl_gpu_names_free(struct swl_gpu_names *names);

#endif
