/* Users' text, as the content of an XML element. */
#ifndef SWL_EXPORT_SVG_XML_H
#define SWL_EXPORT_SVG_XML_H

#include <stddef.h>

/*
 * A new string, or NULL if `text` is or memory is out. Text wider than `columns` ends in an
 * ellipsis; a character of an East Asian script takes two.
 */
char *swl_xml_text(const char *text, size_t columns);

/* How many columns the text takes. */
size_t swl_text_columns(const char *text);

#endif
