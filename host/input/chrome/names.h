/* Deals a trace's names out to a capture's tables, each of which has room for so many. */
#ifndef SWL_INPUT_CHROME_NAMES_H
#define SWL_INPUT_CHROME_NAMES_H

#include "base/array.h"
#include "base/map.h"
#include "capture/writer.h"
#include "swl_region.h"

/* Arguments and links must be in their span's table, so every table starts with all their names. */
#define SWL_CHROME_COMMON_NAMES 4096

struct swl_chrome_name {
    uint16_t table, number;
};

struct swl_chrome_table {
    SWL_ARRAY(struct swl_name_meta) names;
    const char *categories[SWL_MAX_CATEGORIES];
    uint32_t category_count;
};

/* Zeroed, it is empty. */
struct swl_chrome_names {
    struct swl_chrome_table common, tables[SWL_MAX_TABLES];
    uint32_t table_count;
    struct swl_map common_numbers, numbers, category_places;
};

int swl_chrome_find_name(struct swl_chrome_names *names, const char *category, const char *text,
                         struct swl_chrome_name *name, struct swl_error *error);

/* Returns its number in every table; SWL_CHROME_COMMON_NAMES if there are too many; or a failure.
 */
int swl_chrome_find_common(struct swl_chrome_names *names, const char *text,
                           struct swl_error *error);

/* `tables` has a bit for each that the device uses. */
int swl_chrome_write_names(const struct swl_chrome_names *names, uint32_t device, uint64_t tables,
                           struct swl_writer *writer, struct swl_error *error);

void swl_chrome_names_free(struct swl_chrome_names *names);

#endif
