#include "base/text.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NO_CHARACTER UINT32_MAX

static bool continues(char byte)
{
    return (byte & 0xc0) == 0x80;
}

/* How many bytes a character has that starts with this one. */
static size_t announced_bytes(char first)
{
    unsigned char byte = (unsigned char)first;
    return byte < 0xc2 || byte > 0xf4 ? 1 : byte < 0xe0 ? 2 : byte < 0xf0 ? 3 : 4;
}

/* The character at `text` and its length; or NO_CHARACTER, for one byte that is no UTF-8. */
static uint32_t decode(const char *text, size_t left, size_t *length)
{
    static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
    size_t bytes = announced_bytes(*text), taken = 1;
    uint32_t code = (unsigned char)*text;
    *length = 1;
    if (bytes == 1)
        return code < 0x80 ? code : NO_CHARACTER;
    for (code &= 0x7fu >> bytes; taken < bytes && taken < left && continues(text[taken]); taken++)
        code = code << 6 | (text[taken] & 0x3f);
    if (taken < bytes || code < least[bytes] || code > 0x10ffff || code >> 11 == 0xd800 >> 11)
        return NO_CHARACTER;
    *length = bytes;
    return code;
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code <= 0x9f);
}

/* Unicode's Bidi_Control characters, and U+2028 and U+2029, which break the line. */
static bool rearranges(uint32_t code)
{
    return code == 0x61c || code == 0x200e || code == 0x200f ||
           (code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

static char *spell(const char *text, size_t length, bool for_terminal)
{
    char *copy = malloc(4 * length + 1), *end = copy;
    if (!copy)
        return NULL;
    for (size_t at = 0, bytes; at < length; at += bytes) {
        uint32_t code = decode(text + at, length - at, &bytes);
        if (code == NO_CHARACTER || !code || (for_terminal && is_control(code)))
            for (size_t i = 0; i < bytes; i++)
                end += sprintf(end, "\\x%02x", (unsigned char)text[at + i]);
        else if (for_terminal && rearranges(code))
            end += sprintf(end, "\\u%04" PRIx32, code);
        else
            end = mempcpy(end, text + at, bytes);
    }
    *end = '\0';
    return copy;
}

char *swl_text_valid(const char *bytes, size_t length)
{
    return spell(bytes, length, false);
}

char *swl_text_printable(const char *text)
{
    return spell(text, strlen(text), true);
}

int swl_text_fit(const char *text, size_t most_bytes)
{
    size_t length = strnlen(text, most_bytes), last = length;
    if (length < most_bytes)
        return (int)length;
    while (last && length - last < 3 && continues(text[last - 1]))
        last--;
    return (int)(last && announced_bytes(text[last - 1]) > length - last + 1 ? last - 1 : length);
}

char *swl_text_format(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}
