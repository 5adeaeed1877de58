#include "export/arrow/page.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

#define HUGE_BYTES (2u << 20)
#define SMALL_BYTES 4096u
/* Room for a text column's last offset. It also keeps the columns off each other's cache sets. */
#define GAP_BYTES 192u

static size_t value_bytes(const struct swl_arrow_page *page, size_t column)
{
    static const uint8_t widths[] = {
        [SWL_COLUMN_I32] = 4,  [SWL_COLUMN_I64] = 8,  [SWL_COLUMN_U64] = 8,
        [SWL_COLUMN_NAME] = 4, [SWL_COLUMN_WORD] = 1, [SWL_COLUMN_TEXT] = 4,
    };
    return page->capacity * widths[page->layout.items[column].type] + GAP_BYTES;
}

/* Faults on small pages would cost more than all else that is done for a row. */
static bool map_memory(struct swl_arrow_page *page, size_t bytes, char **start)
{
    size_t slack = bytes >= HUGE_BYTES ? HUGE_BYTES : 0;
    void *memory =
        mmap(NULL, bytes + slack, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return false;
    page->memory = memory;
    page->memory_bytes = bytes + slack;
    *start = (char *)memory + (slack ? -(uintptr_t)memory % HUGE_BYTES : 0);
    if (slack)
        madvise(*start, bytes, MADV_HUGEPAGE);
    return true;
}

struct swl_arrow_page *swl_page_new(struct swl_columns layout, size_t capacity)
{
    struct swl_arrow_page *page = calloc(1, sizeof *page);
    size_t bytes = 0;
    char *at;
    if (!page)
        return NULL;
    page->layout = layout;
    page->capacity = capacity;
    for (size_t i = 0; i < layout.count; i++)
        bytes += value_bytes(page, i) + capacity / 8;
    if (!map_memory(page, bytes, &at)) {
        free(page);
        return NULL;
    }
    for (size_t i = 0; i < layout.count; i++) {
        page->columns[i].valid = memset(at, 0xff, capacity / 8);
        page->columns[i].values = at + capacity / 8;
        at += value_bytes(page, i) + capacity / 8;
    }
    return page;
}

void swl_page_touch(struct swl_arrow_page *page)
{
    for (size_t i = 0; i < page->layout.count; i++)
        for (size_t at = 0; at < value_bytes(page, i); at += SMALL_BYTES)
            ((volatile char *)page->columns[i].values)[at] = 0;
}

static bool add_entry(struct swl_page_column *column, const char *text, XXH128_hash_t hash)
{
    size_t length = strlen(text), place = column->places.count;
    if (!swl_array_reserve(&column->text, column->text.count + length + 1) ||
        !swl_array_reserve(&column->starts, place + 2) || column->text.count + length > INT32_MAX ||
        !swl_map_put(&column->places, hash.low64, hash.high64, (uint32_t)place))
        return false;
    memcpy(column->text.items + column->text.count, text, length + 1);
    column->text.count += length;
    column->starts.items[place + 1] = (int32_t)column->text.count;
    return true;
}

int32_t swl_page_intern(struct swl_arrow_page *page, size_t column, const char *text)
{
    struct swl_page_column *self = &page->columns[column];
    XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    uint32_t place = swl_map_get(&self->places, hash.low64, hash.high64);
    if (place != SWL_MAP_NONE)
        return (int32_t)place;
    char *valid = swl_text_valid(text, strlen(text));
    page->failed |= !valid || !add_entry(self, valid, hash);
    free(valid);
    return page->failed ? 0 : (int32_t)self->places.count - 1;
}

void swl_page_free(struct swl_arrow_page *page)
{
    if (!page)
        return;
    for (size_t i = 0; i < page->layout.count; i++) {
        free(page->columns[i].text.items);
        free(page->columns[i].starts.items);
        swl_map_free(&page->columns[i].places);
    }
    munmap(page->memory, page->memory_bytes);
    free(page);
}

/* A consumer may move a child out, and release it after its parent. */
static void release(struct swl_arrow_array *array)
{
    struct swl_arrow_page *page = array->owner;
    for (int64_t i = 0; i < array->child_count; i++)
        if (array->children[i]->release)
            array->children[i]->release(array->children[i]);
    if (array->dictionary && array->dictionary->release)
        array->dictionary->release(array->dictionary);
    array->release = NULL;
    if (!--page->members)
        swl_page_free(page);
}

static struct swl_arrow_array member(struct swl_arrow_page *page, size_t length,
                                     const void **buffers, int64_t buffer_count)
{
    page->members++;
    return (struct swl_arrow_array){ .length = (int64_t)length,
                                     .buffer_count = buffer_count,
                                     .buffers = buffers,
                                     .release = release,
                                     .owner = page };
}

static int64_t count_nulls(const uint64_t *valid, size_t rows)
{
    int64_t nulls = 0;
    for (size_t i = 0; i < (rows + 63) / 64; i++)
        nulls += ~valid[i] ? __builtin_popcountll(~valid[i]) : 0;
    return nulls;
}

static void export_column(struct swl_arrow_page *page, struct swl_page_column *column,
                          enum swl_column_type type)
{
    static const int32_t nothing[1];
    const void *text = column->text.items ? (const void *)column->text.items : nothing;
    column->array = member(page, page->count, column->buffers, type == SWL_COLUMN_TEXT ? 3 : 2);
    column->array.null_count = count_nulls(column->valid, page->count);
    column->buffers[0] = column->array.null_count ? column->valid : NULL;
    column->buffers[1] = column->values;
    column->buffers[2] = text;
    if (!swl_column_has_dictionary(type))
        return;
    column->dictionary = member(page, column->places.count, column->dictionary_buffers, 3);
    column->dictionary_buffers[1] = column->starts.items ? column->starts.items : nothing;
    column->dictionary_buffers[2] = text;
    column->array.dictionary = &column->dictionary;
    swl_map_free(&column->places);
}

void swl_page_export(struct swl_arrow_page *page, struct swl_arrow_array *out)
{
    static const void *no_nulls[1];
    for (size_t i = 0; i < page->layout.count; i++) {
        export_column(page, &page->columns[i], page->layout.items[i].type);
        page->children[i] = &page->columns[i].array;
    }
    *out = member(page, page->count, no_nulls, 1);
    out->child_count = (int64_t)page->layout.count;
    out->children = page->children;
}
