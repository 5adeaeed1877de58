/* A table's columns. */
#ifndef SWL_EXPORT_ARROW_SCHEMA_H
#define SWL_EXPORT_ARROW_SCHEMA_H

#include "export/arrow/interface.h"

#include <stdbool.h>
#include <stddef.h>

#define SWL_MOST_COLUMNS 18

enum swl_column_type {
    SWL_COLUMN_I32,
    SWL_COLUMN_I64,
    SWL_COLUMN_U64,
    SWL_COLUMN_NAME, /* an int32_t index into a dictionary */
    SWL_COLUMN_WORD, /* an int8_t one */
    SWL_COLUMN_TEXT, /* an int32_t offset of each row's start, and one of the last row's end */
};

struct swl_column {
    const char *name;
    enum swl_column_type type;
};

struct swl_columns {
    const struct swl_column *items;
    size_t count;
};

static inline bool swl_column_has_dictionary(enum swl_column_type type)
{
    return type == SWL_COLUMN_NAME || type == SWL_COLUMN_WORD;
}

/* False when memory is out. */
bool swl_columns_describe(struct swl_columns columns, struct swl_arrow_schema *out);

#endif
