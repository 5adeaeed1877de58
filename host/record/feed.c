#include "record/feed.h"

#include <stdlib.h>

int swl_feeds_number(struct swl_feeds *feeds, size_t first, struct swl_error *error)
{
    if (first + 2 * feeds->all.count > SWL_MAX_DEVICES)
        return swl_fail(error, SWL_ERROR_LIMIT,
                        "a capture holds at most %u devices, and a GPU takes two; use a recorder "
                        "for each group",
                        SWL_MAX_DEVICES);
    for (size_t i = 0; i < feeds->all.count; i++) {
        feeds->all.items[i]->device = (uint32_t)(first + i);
        feeds->all.items[i]->host_device = (uint32_t)(first + feeds->all.count + i);
    }
    return 0;
}

int swl_feeds_serve(struct swl_feeds *feeds, enum swl_feed_turn turn, struct swl_writer *writer,
                    struct swl_error *error)
{
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < feeds->all.count; i++)
        rc = feeds->all.items[i]->serve(feeds->all.items[i], turn, writer, error);
    return rc;
}

int64_t swl_feeds_rest_ns(const struct swl_feeds *feeds, int64_t rest_ns)
{
    for (size_t i = 0; i < feeds->all.count; i++)
        rest_ns = SWL_MIN(rest_ns, feeds->all.items[i]->rest_ns);
    return rest_ns;
}

bool swl_feeds_have_category(const struct swl_feeds *feeds, const char *name, size_t length)
{
    for (size_t i = 0; i < feeds->all.count; i++)
        if (feeds->all.items[i]->has_category(feeds->all.items[i], name, length))
            return true;
    return false;
}

void swl_feeds_close(struct swl_feeds *feeds)
{
    for (size_t i = 0; i < feeds->all.count; i++)
        feeds->all.items[i]->close(feeds->all.items[i]);
    free(feeds->all.items);
}
