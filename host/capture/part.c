#include "capture/part.h"

#include "base/quantity.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define EXTENSION ".swl"
#define LEAST_DIGITS 6

static size_t stem_length(const char *path)
{
    size_t length = strlen(path), extension = strlen(EXTENSION);
    return length >= extension && !strcmp(path + length - extension, EXTENSION) ? length - extension
                                                                                : length;
}

char *swl_part_path(const char *newest_path, uint32_t number)
{
    size_t stem = stem_length(newest_path);
    char *path;
    return asprintf(&path, "%.*s.%0*" PRIu32 "%s", (int)stem, newest_path, LEAST_DIGITS, number,
                    newest_path + stem) < 0
               ? NULL
               : path;
}

static char *numbered_path(const char *plain, const char *word, uint32_t number)
{
    size_t stem = stem_length(plain);
    char *path;
    return asprintf(&path, "%.*s.%s%" PRIu32 "%s", (int)stem, plain, word, number, plain + stem) < 0
               ? NULL
               : path;
}

char *swl_attempt_path(const char *first_path, uint32_t attempt)
{
    return numbered_path(first_path, "attempt", attempt);
}

char *swl_window_path(const char *capture_path, uint32_t number)
{
    return numbered_path(capture_path, "trigger", number);
}

bool swl_part_path_parse(char *path, uint32_t *number)
{
    char *end = path + stem_length(path), *dot = memrchr(path, '.', (size_t)(end - path));
    char digits[sizeof "4294967295"] = "";
    size_t count = dot ? (size_t)(end - dot) - 1 : 0;
    if (count < LEAST_DIGITS || count >= sizeof digits || strspn(dot + 1, "0123456789") != count)
        return false;
    uint64_t value;
    if (!swl_parse_count(memcpy(digits, dot + 1, count), &value) || value > UINT32_MAX)
        return false;
    *number = (uint32_t)value;
    memmove(dot, end, strlen(end) + 1);
    return true;
}
