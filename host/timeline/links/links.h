/* Finds the two spans of each link, one rank at a time. */
#ifndef SWL_TIMELINE_LINKS_LINKS_H
#define SWL_TIMELINE_LINKS_LINKS_H

#include "timeline/links/tasks.h"
#include "timeline/shared.h"

#define SWL_MOST_LINKS 262144u /* of one rank, unless the visitor wants all */

/* Zeroed, it holds none. */
struct swl_links {
    SWL_ARRAY(struct swl_span_key) spans; /* sorted */
    SWL_ARRAY(struct swl_link_end) ends;  /* parallel to them */
};

/* Runs two passes of its own: for the links, and then for their spans. Free `links` in any case. */
int swl_links_resolve(struct swl_links *links, const struct swl_pass *pass,
                      const struct swl_halves *shared);

/* Points each row at the ends that it holds. */
void swl_links_attach(const void *links, struct swl_batch *batch);

void swl_links_free(struct swl_links *links);

#endif
