#include "input/dump/dump.h"

#include "base/quantity.h"
#include "input/dump/search.h"
#include "record/post_mortem.h"
#include "swl_layout.h"

#include <stdio.h>

static int tell_of_damage(const struct swl_search *search, const struct swl_dumped_region *region,
                          struct swl_writer *writer, struct swl_error *error)
{
    uint64_t bytes = swl_region_bytes(&region->header), kept = region->memory.bytes - region->start;
    struct swl_region_place place = swl_search_place(search, region);
    char text[256];
    if (region->wrecked)
        snprintf(text, sizeof text,
                 "%s cannot be read, since what tells of its counter and its starts is overwritten",
                 place.text);
    else if (kept < bytes)
        snprintf(text, sizeof text, "%s is cut: the dump has %s of its %s bytes", place.text,
                 swl_show_count(kept).text, swl_show_count(bytes).text);
    else
        return 0;
    return swl_writer_meta(writer, swl_text_meta_json(SWL_META_DAMAGE, text), error);
}

static int convert(const struct swl_search *search, struct swl_writer *writer,
                   struct swl_error *error)
{
    struct swl_capture_meta meta = { .rank = -1,
                                     .world_size = -1,
                                     .producer = "swimlane " SWL_VERSION };
    struct swl_end_meta end = { SWL_END_DUMP, .job_status = -1, .exact = true };
    int rc = swl_writer_meta(writer, swl_capture_meta_json(&meta), error);
    for (uint32_t i = 0, device = 0; rc == 0 && i < search->regions.count; i++) {
        const struct swl_dumped_region *region = &search->regions.items[i];
        struct swl_transport *transport;
        if ((rc = tell_of_damage(search, region, writer, error)) == 0 && !region->wrecked &&
            (rc = swl_transport_dump(swl_search_place(search, region).text, &region->memory,
                                     region->start, &transport, error)) == 0)
            rc = swl_post_mortem(transport, device++, writer, &end, error);
    }
    return rc < 0 ? rc : swl_writer_end(writer, swl_end_meta_json(&end), error);
}

static int refuse(const struct swl_search *search, int fd, const char *path,
                  struct swl_error *error)
{
    if (search->near_miss.code)
        *error = search->near_miss;
    else if (search->is_core)
        swl_error_set(error, SWL_ERROR_FORMAT,
                      "%s: this core dump holds no Swimlane region; dump the memory that has it "
                      "(GDB's gcore takes only the image's sections, and `dump binary memory` any)",
                      path);
    else if (swl_elf_kind_of(fd) == SWL_ELF_PROGRAM)
        swl_error_set(error, SWL_ERROR_FORMAT,
                      "%s: not a capture: it is a program; name a dump of its memory", path);
    return error->code;
}

int swl_import_dump(int fd, const char *path, struct swl_spool *spool, struct swl_error *error)
{
    struct swl_search search = { 0 };
    int rc = swl_search_dump(&search, fd, path, error);
    if (rc == 0 && !search.regions.count)
        rc = refuse(&search, fd, path, error);
    else if (rc == 0 && (rc = swl_spool_begin(spool, error)) == 0 &&
             (rc = convert(&search, spool->writer, error)) < 0)
        swl_error_name(error, path);
    swl_search_free(&search);
    return rc < 0 ? rc : swl_spool_finish(spool, error);
}
