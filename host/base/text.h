/* Keeps text that came from a device, a file or the environment harmless. */
#ifndef SWL_BASE_TEXT_H
#define SWL_BASE_TEXT_H

#include <stddef.h>

/* A copy, for the caller to free, with bytes that are no UTF-8 spelled \xNN. */
char *swl_text_valid(const char *bytes, size_t length);

/*
 * A copy, for the caller to free, that a terminal only shows: controls and stray bytes are spelled
 * \xNN, and characters that reorder or break a line \uNNNN. NULL without memory.
 */
char *swl_text_printable(const char *text);

/*
 * The length, for "%.*s", of at most `most_bytes` of `text`, cut between characters. No byte beyond
 * those is read, so it also mends a field that another has filled and cut.
 */
int swl_text_fit(const char *text, size_t most_bytes);

/* For the caller to free. NULL without memory. */
char *swl_text_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

#endif
