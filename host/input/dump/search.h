/* Finds the regions in a raw dump or an ELF core. */
#ifndef SWL_INPUT_DUMP_SEARCH_H
#define SWL_INPUT_DUMP_SEARCH_H

#include "swl_region.h"
#include "transport/dump.h"

struct swl_dumped_region {
    struct swl_dump_memory memory;
    uint64_t start; /* within that */
    struct swl_region_header header;
    bool wrecked; /* lanes have written to it, but what tells of the device is overwritten */
};

/* Zeroed, it is ready. */
struct swl_search {
    swl_file_extents extents;
    SWL_ARRAY(struct swl_dumped_region) regions;
    bool is_core;
    struct swl_error near_miss; /* why the likeliest of the rest is no region; code 0 if none is */
};

int swl_search_dump(struct swl_search *search, int fd, const char *path, struct swl_error *error);

/* "the region at 0x21000000" in a core, and "the region at byte 4096" in a raw dump. */
struct swl_region_place {
    char text[48];
};
struct swl_region_place swl_search_place(const struct swl_search *search,
                                         const struct swl_dumped_region *region);

void swl_search_free(struct swl_search *search);

#endif
