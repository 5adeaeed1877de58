/* Which capture a file belongs to, and which of its parts it is. */
#ifndef SWL_CAPTURE_IDENTITY_H
#define SWL_CAPTURE_IDENTITY_H

#include "capture/meta.h"
#include "capture/part.h"

/*
 * Sets the part's fingerprint and, unless its first chunk is unreadable, its number and `id`: a
 * hash of the capture's, and never 0.
 */
int swl_part_identify(struct swl_part *part, uint64_t *id, struct swl_error *error);

/* The file's first record, which `meta` borrows from and the caller drops; NULL if it has none. */
json_t *swl_part_describe(struct swl_part *part, struct swl_capture_meta *meta);

#endif
