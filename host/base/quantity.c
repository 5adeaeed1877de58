#include "base/quantity.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define SECOND 1000000000ull
#define MOST_NS 4000000000000000000ull /* so that two times can be added */
#define DIGITS "0123456789"

struct unit {
    const char *name;
    uint64_t factor;
};

/* Each list ends with a zeroed unit. The first four are those that are printed. */
static const struct unit time_units[] = {
    { "ns", 1 },
    { "us", 1000 },
    { "ms", 1000000 },
    { "s", SECOND },
    { "\u00b5s", 1000 }, /* the micro sign, */
    { "\u03bcs", 1000 }, /* and the Greek letter that looks the same */
    { "sec", SECOND },
    { "m", 60 * SECOND },
    { "min", 60 * SECOND },
    { "h", 3600 * SECOND },
    { "d", 86400 * SECOND },
    { 0 },
};

/* Rings and offsets are sizes of memory, so KB is 1,024 bytes too. */
static const struct unit size_units[] = {
    { "B", 1 },         { "KiB", 1 << 10 },    { "MiB", 1 << 20 },
    { "GiB", 1 << 30 }, { "KB", 1 << 10 },     { "MB", 1 << 20 },
    { "GB", 1 << 30 },  { "TB", 1ull << 40 },  { "K", 1 << 10 },
    { "M", 1 << 20 },   { "G", 1 << 30 },      { "T", 1ull << 40 },
    { "", 1 },          { "TiB", 1ull << 40 }, { 0 },
};

static const struct unit rate_units[] = {
    { "Hz", 1 }, { "kHz", 1000 }, { "MHz", 1000000 }, { "GHz", 1000000000 }, { "", 1 }, { 0 },
};

/* Returns what follows the number, or NULL. */
static const char *leading_count(const char *text, uint64_t *count)
{
    char *rest;
    if (!isdigit((unsigned char)*text))
        return NULL;
    errno = 0;
    *count = strtoull(text, &rest, strncmp(text, "0x", 2) ? 10 : 16);
    return errno ? NULL : rest;
}

bool swl_parse_count(const char *text, uint64_t *count)
{
    const char *rest = leading_count(text, count);
    return rest && !*rest;
}

bool swl_parse_signed(const char *text, int64_t *value)
{
    uint64_t size;
    bool negative = *text == '-';
    if (!swl_parse_count(text + (negative || *text == '+'), &size) ||
        size > (uint64_t)INT64_MAX + negative)
        return false;
    *value = (int64_t)(negative ? -size : size);
    return true;
}

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* A number as it was typed: digits / scale. No double is used, so nothing is rounded. */
struct decimal {
    unsigned __int128 digits;
    uint64_t scale;
};

/* Commas count only between groups of three, so that 1,5 is never read as 15. */
static const char *leading_whole(const char *text, unsigned __int128 *whole)
{
    size_t first = strspn(text, DIGITS);
    bool may_group = first && first <= 3 && *text != '0';
    for (*whole = 0; *whole <= UINT64_MAX; text++) {
        if (isdigit((unsigned char)*text))
            *whole = *whole * 10 + (unsigned)(*text - '0');
        else if (*text != ',' || !may_group || strspn(text + 1, DIGITS) != 3)
            return text;
    }
    return NULL;
}

static const char *leading_decimal(const char *text, struct decimal *number)
{
    uint64_t count = 0;
    *number = (struct decimal){ .scale = 1 };
    if (!strncmp(text, "0x", 2)) {
        text = leading_count(text, &count);
        number->digits = count;
        return text;
    }
    if (!isdigit((unsigned char)text[*text == '.']))
        return NULL;
    if (!(text = leading_whole(text, &number->digits)) || *text != '.')
        return text;
    for (text++; isdigit((unsigned char)*text); text++) {
        if (number->scale < 1000000000000000000u) {
            number->digits = number->digits * 10 + (unsigned)(*text - '0');
            number->scale *= 10;
        }
    }
    return text;
}

/* Adds a number and its unit to `sum`, and returns what follows them, or NULL. */
static const char *add_term(const char *text, const struct unit *units, uint64_t *sum)
{
    struct decimal number;
    if (!(text = leading_decimal(text, &number)))
        return NULL;
    text = skip_blanks(text);
    size_t length = strcspn(text, DIGITS ". \t");
    for (; units->name; units++) {
        unsigned __int128 whole = number.digits / number.scale * units->factor;
        unsigned __int128 part = number.digits % number.scale * units->factor;
        if (strlen(units->name) == length && !strncasecmp(text, units->name, length))
            return __builtin_add_overflow(*sum, whole + (part + number.scale / 2) / number.scale,
                                          sum)
                       ? NULL
                       : skip_blanks(text + length);
    }
    return NULL;
}

static bool parse_term(const char *text, const struct unit *units, uint64_t *amount)
{
    *amount = 0;
    text = add_term(skip_blanks(text), units, amount);
    return text && !*text;
}

/* For what cannot be divided: 1.5M is a number of bytes, and 1.5 is none. */
static bool is_bare_fraction(const char *text)
{
    return strchr(text, '.') && !text[strspn(text, DIGITS ",. \tBb")];
}

bool swl_parse_shown_count(const char *text, uint64_t *count)
{
    static const struct unit none[] = { { "", 1 }, { 0 } };
    return !is_bare_fraction(text) && parse_term(text, none, count);
}

bool swl_parse_size(const char *text, uint64_t *bytes)
{
    return !is_bare_fraction(text) && parse_term(text, size_units, bytes);
}

bool swl_parse_hz(const char *text, uint64_t *hz)
{
    return parse_term(text, rate_units, hz);
}

bool swl_parse_time(const char *text, int64_t *ns)
{
    static const struct unit seconds[] = { { "", SECOND }, { 0 } };
    uint64_t sum;
    text = skip_blanks(text);
    bool negative = *text == '-';
    text += negative;
    /* Only a number that stands alone may lack its unit: 1m30 could be meant in two ways. */
    if (!parse_term(text, seconds, &sum)) {
        sum = 0;
        do {
            text = add_term(text, time_units, &sum);
        } while (text && *text);
    }
    if (!text || sum >= MOST_NS)
        return false;
    *ns = negative ? -(int64_t)sum : (int64_t)sum;
    return true;
}

const char *swl_parse_range(const char *text, uint64_t *first, uint64_t *last)
{
    if (!(text = leading_count(skip_blanks(text), first)))
        return NULL;
    *last = *first;
    text = skip_blanks(text);
    if (*text == '-' && !(text = leading_count(skip_blanks(text + 1), last)))
        return NULL;
    text = skip_blanks(text);
    if (*last < *first)
        return NULL;
    return !*text ? text : *text == ',' && text[1] ? text + 1 : NULL;
}

/* Three significant digits, in the largest unit that leaves a whole part. */
static struct swl_shown show(const char *sign, uint64_t amount, const struct unit *units)
{
    struct swl_shown shown;
    size_t i = 3;
    while (i && amount < units[i].factor)
        i--;
    double value = (double)amount / (double)units[i].factor;
    int decimals = !i || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    snprintf(shown.text, sizeof shown.text, "%s%.*f %s", sign, decimals, value, units[i].name);
    return shown;
}

struct swl_shown swl_show_time(int64_t ns)
{
    return show(ns < 0 ? "-" : "", ns < 0 ? -(uint64_t)ns : (uint64_t)ns, time_units);
}

struct swl_shown swl_show_bytes(uint64_t bytes)
{
    return show("", bytes, size_units);
}

struct swl_shown swl_show_count(uint64_t count)
{
    struct swl_shown shown = { { 0 } };
    char digits[24], *at = shown.text;
    int length = snprintf(digits, sizeof digits, "%" PRIu64, count);
    for (int i = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            *at++ = ',';
        *at++ = digits[i];
    }
    return shown;
}

static bool as_cycles;

void swl_show_as_cycles(void)
{
    as_cycles = true;
}

struct swl_shown swl_show_ns(int64_t ns)
{
    if (!as_cycles)
        return swl_show_time(ns);
    struct swl_shown shown, count = swl_show_count(ns < 0 ? -(uint64_t)ns : (uint64_t)ns);
    snprintf(shown.text, sizeof shown.text, "%s%.23s cycle%s", ns < 0 ? "-" : "", count.text,
             swl_plural((uint64_t)ns));
    return shown;
}

struct swl_shown swl_show_hz(double hz)
{
    struct swl_shown shown;
    size_t unit = 0;
    for (; unit < 3 && hz >= 1000; unit++)
        hz /= 1000;
    snprintf(shown.text, sizeof shown.text, "%.8g %s", hz, rate_units[unit].name);
    return shown;
}

struct swl_shown swl_show_wall(int64_t unix_ns)
{
    struct swl_shown shown = { "-" };
    time_t seconds = unix_ns / 1000000000;
    struct tm local;
    char day[20], zone[6];
    if (unix_ns >= 0 && localtime_r(&seconds, &local) &&
        strftime(day, sizeof day, "%F %T", &local) && strftime(zone, sizeof zone, "%z", &local))
        snprintf(shown.text, sizeof shown.text, "%s.%03u %s", day,
                 (unsigned)((uint64_t)unix_ns / 1000000 % 1000), zone);
    return shown;
}
