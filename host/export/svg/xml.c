#include "export/svg/xml.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>

static size_t columns_of(char byte)
{
    unsigned char value = (unsigned char)byte;
    if ((value & 0xc0) == 0x80)
        return 0;
    return value >= 0xe3 ? 2 : 1;
}

size_t swl_text_columns(const char *text)
{
    size_t columns = 0;
    for (; *text; text++)
        columns += columns_of(*text);
    return columns;
}

static size_t bytes_within(const char *text, size_t columns)
{
    size_t bytes = 0;
    for (size_t used = 0; text[bytes] && (used += columns_of(text[bytes])) <= columns;)
        bytes++;
    return bytes;
}

static char *escape(char *to, const char *text, size_t length)
{
    for (const char *end = text + length; text < end; text++) {
        if (*text == '&') {
            to = stpcpy(to, "&amp;");
        } else if (*text == '<') {
            to = stpcpy(to, "&lt;");
        } else if (*text == '>') {
            to = stpcpy(to, "&gt;");
        } else if (!strncmp(text, "\xef\xbf\xbe", 3) || !strncmp(text, "\xef\xbf\xbf", 3)) {
            to = stpcpy(to, "\ufffd"); /* valid UTF-8, and yet no characters of XML */
            text += 2;
        } else {
            *to++ = *text;
        }
    }
    *to = '\0';
    return to;
}

char *swl_xml_text(const char *text, size_t columns)
{
    char *printable = text ? swl_text_printable(text) : NULL;
    if (!printable)
        return NULL;
    size_t length = strlen(printable);
    const char *ellipsis = swl_text_columns(printable) > columns ? "…" : "";
    if (*ellipsis)
        length = bytes_within(printable, columns ? columns - 1 : 0);
    char *xml = malloc(length * strlen("&amp;") + strlen(ellipsis) + 1);
    if (xml)
        stpcpy(escape(xml, printable, length), ellipsis);
    free(printable);
    return xml;
}
