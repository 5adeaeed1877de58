/*
 * Most entries need no thought: their stamps lie on the clock's current line, their names are
 * known, and their spans are whole. This takes the steps that cursor.c would for as long as that
 * holds, for every kind of marker, with its state in registers.
 */
#ifndef SWL_SPANS_PLAIN_H
#define SWL_SPANS_PLAIN_H

#include "spans/cursor.h"

void swl_plain_read(struct swl_span_cursor *cursor, struct swl_entries *entries);

#endif
