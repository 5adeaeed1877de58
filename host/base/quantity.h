/* Numbers, times and sizes as people type and read them. */
#ifndef SWL_BASE_QUANTITY_H
#define SWL_BASE_QUANTITY_H

#include <stdbool.h>
#include <stdint.h>

/* Each takes the whole text or nothing. These two are for what programs write. */
bool swl_parse_count(const char *text, uint64_t *count); /* decimal, or hexadecimal after 0x */
bool swl_parse_signed(const char *text, int64_t *value);

/* These are for what people type, which includes all that swl_show_*() prints. */
bool swl_parse_shown_count(const char *text, uint64_t *count); /* 1500, 1,500, 0x5dc */
bool swl_parse_size(const char *text, uint64_t *bytes);        /* 4096, 64K, 1GB, 1.50 MiB */
bool swl_parse_time(const char *text, int64_t *ns);            /* 2, -20ms, 1.50 us, 1h, 1m30s */
bool swl_parse_hz(const char *text, uint64_t *hz);             /* 32768, 19.2MHz */

/* Takes the first item of a list like 0-2,5. Returns the rest, empty after the last, or NULL. */
const char *swl_parse_range(const char *text, uint64_t *first, uint64_t *last);

/* Returned by value, so that a call can stand among printf's arguments: swl_show_ns(x).text */
struct swl_shown {
    char text[32];
};

struct swl_shown swl_show_time(int64_t ns);      /* 1.50 ms */
struct swl_shown swl_show_bytes(uint64_t bytes); /* 1.50 MiB */
struct swl_shown swl_show_hz(double hz);         /* 50.000012 MHz */
struct swl_shown swl_show_count(uint64_t count); /* 1,500,000 */
struct swl_shown swl_show_wall(int64_t unix_ns); /* 2026-03-01 14:05:09.250 +0100 */

/* A timeline's length: a time or, once a command has called the second, 1,500 cycles. */
struct swl_shown swl_show_ns(int64_t ns);
void swl_show_as_cycles(void);

static inline const char *swl_plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static inline double swl_percent(int64_t part, int64_t whole)
{
    return whole ? 100 * (double)part / (double)whole : 0;
}

#endif
