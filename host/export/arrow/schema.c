#include "export/arrow/schema.h"

#include <stdatomic.h>
#include <stdlib.h>

/* A consumer may move a child out, and release it after its parent. */
struct family {
    atomic_size_t members;
    struct swl_arrow_schema fields[SWL_MOST_COLUMNS], dictionaries[SWL_MOST_COLUMNS];
    struct swl_arrow_schema *children[SWL_MOST_COLUMNS];
};

static void release(struct swl_arrow_schema *schema)
{
    struct family *family = schema->owner;
    for (int64_t i = 0; i < schema->child_count; i++)
        if (schema->children[i]->release)
            schema->children[i]->release(schema->children[i]);
    if (schema->dictionary && schema->dictionary->release)
        schema->dictionary->release(schema->dictionary);
    schema->release = NULL;
    if (!--family->members)
        free(family);
}

static struct swl_arrow_schema member(struct family *family, const char *format, const char *name)
{
    family->members++;
    return (struct swl_arrow_schema){ format, name, .flags = SWL_ARROW_NULLABLE, .release = release,
                                      .owner = family };
}

bool swl_columns_describe(struct swl_columns columns, struct swl_arrow_schema *out)
{
    static const char *const formats[] = {
        [SWL_COLUMN_I32] = "i",  [SWL_COLUMN_I64] = "l",  [SWL_COLUMN_U64] = "L",
        [SWL_COLUMN_NAME] = "i", [SWL_COLUMN_WORD] = "c", [SWL_COLUMN_TEXT] = "u",
    };
    struct family *family = calloc(1, sizeof *family);
    if (!family)
        return false;
    for (size_t i = 0; i < columns.count; i++) {
        family->fields[i] = member(family, formats[columns.items[i].type], columns.items[i].name);
        family->children[i] = &family->fields[i];
        if (swl_column_has_dictionary(columns.items[i].type)) {
            family->dictionaries[i] = member(family, "u", "");
            family->fields[i].dictionary = &family->dictionaries[i];
        }
    }
    *out = member(family, "+s", "");
    out->flags = 0;
    out->child_count = (int64_t)columns.count;
    out->children = family->children;
    return true;
}
