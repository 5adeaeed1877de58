#include "export/arrow/table.h"

/* Offsets into a page's text have 31 bits. */
#define MOST_TEXT_BYTES (16u << 20)

static bool is_full(const struct swl_arrow_page *page, size_t rows)
{
    return page->count + rows > page->capacity ||
           page->columns[page->layout.count - 1].text.count > MOST_TEXT_BYTES;
}

int swl_pager_make_room(struct swl_pager *pager, size_t rows)
{
    if (*pager->cancelled)
        return swl_fail(pager->error, SWL_ERROR_REFUSED, "the reader has left");
    if (pager->page && pager->page->failed)
        return swl_fail_memory(pager->error);
    if (pager->page && !is_full(pager->page, rows))
        return 0;
    int rc = pager->turn(pager);
    pager->turns++;
    return rc;
}

void swl_put_numbers(struct swl_arrow_page *page, size_t column, size_t rows, int32_t number)
{
    typedef int32_t quad __attribute__((vector_size(16), aligned(4)));
    int32_t *to = (int32_t *)page->columns[column].values + page->count;
    for (size_t i = 0; i < rows; i += 4) /* what runs over lands in later rows, or in the gap */
        *(quad *)(to + i) = (quad){ number, number, number, number };
}

void swl_put_nulls(struct swl_arrow_page *page, size_t column, size_t rows)
{
    for (size_t row = page->count, end = row + rows; row < end; row = (row | 63) + 1) {
        uint64_t from_here = ~0ull << row % 64;
        uint64_t from_end = end - (row & ~63ull) < 64 ? ~0ull << end % 64 : 0;
        page->columns[column].valid[row / 64] &= ~from_here | from_end;
    }
}

void swl_put_names(struct swl_arrow_page *page, size_t column, size_t rows, const char *text)
{
    swl_put_numbers(page, column, rows, swl_page_intern(page, column, text ? text : ""));
    if (!text)
        swl_put_nulls(page, column, rows);
}

void swl_put_track(struct swl_arrow_page *page, size_t column, size_t rows,
                   const struct swl_track *track)
{
    int32_t rank = track->lane->device->rank->meta.rank;
    swl_put_numbers(page, column, rows, rank);
    if (rank < 0)
        swl_put_nulls(page, column, rows);
    swl_put_numbers(page, column + 1, rows, (int32_t)track->lane->meta.device);
    swl_put_numbers(page, column + 2, rows, (int32_t)track->epoch->meta.epoch);
    swl_put_numbers(page, column + 3, rows, (int32_t)track->lane->meta.lane);
}
