#include "export/press.h"

#include "base/crew.h"

#include <stdlib.h>

#define MOST_CORES 8 /* one thread reads, and cannot feed more */
#define SHEET_BATCHES 16
#define MOST_TEXT_BYTES (256u << 10)
#define LEAST_ROWS 32 /* fewer are printed sooner than handed over */

/* Batches that one thread prints, with the text that came before each, and after the last. */
struct sheet {
    struct swl_chore chore;
    struct swl_press *press;
    struct swl_pen pen;
    struct swl_error error;
    SWL_ARRAY(char) text;
    size_t count;
    struct item {
        size_t text_end;
        SWL_ARRAY(struct swl_link_end) links;
        struct swl_batch batch;
    } items[SHEET_BATCHES];
    char *notes;
};

struct swl_press {
    struct swl_printer printer;
    struct swl_output *output;
    struct swl_pen pen; /* the caller's; on one core, it prints straight to `output` */
    struct swl_crew crew;
    struct sheet *sheets, *sheet; /* in a ring; the one that is being filled */
    size_t sheet_count;
};

static void print_sheet(struct swl_chore *chore)
{
    struct sheet *sheet = (struct sheet *)chore;
    const struct swl_printer *printer = &sheet->press->printer;
    size_t done = 0;
    for (size_t i = 0; i <= sheet->count; i++) {
        size_t end = i < sheet->count ? sheet->items[i].text_end : sheet->text.count;
        if (end > done)
            swl_output_bytes(sheet->pen.output, sheet->text.items + done, end - done);
        done = end;
        if (i < sheet->count)
            printer->print(printer->context, &sheet->pen, &sheet->items[i].batch,
                           sheet->notes + i * printer->note_bytes);
    }
}

static int write_sheet(struct swl_chore *chore, int status)
{
    struct sheet *sheet = (struct sheet *)chore;
    struct swl_output *output = sheet->press->output;
    size_t length;
    const char *bytes = swl_output_take(sheet->pen.output, &length);
    sheet->count = sheet->text.count = 0;
    if (status == 0 && sheet->pen.output->status)
        return swl_output_fail_memory(output);
    if (status == 0)
        swl_output_bytes(output, bytes, length);
    return output->status;
}

static void keep_text(struct swl_press *press)
{
    struct sheet *sheet = press->sheet;
    size_t length;
    const char *bytes = swl_output_take(press->pen.output, &length);
    if (!swl_array_reserve(&sheet->text, sheet->text.count + length + 1)) {
        swl_output_fail_memory(press->pen.output);
        return;
    }
    memcpy(sheet->text.items + sheet->text.count, bytes, length);
    sheet->text.count += length;
}

/* The crew returns once the next sheet in the ring has been written. */
static void hand_over(struct swl_press *press)
{
    keep_text(press);
    int status = swl_crew_add(&press->crew, &press->sheet->chore);
    if (status < 0)
        press->pen.output->status = status;
    if (++press->sheet == press->sheets + press->sheet_count)
        press->sheet = press->sheets;
}

void swl_press_go_on(struct swl_press *press)
{
    if (press->sheet_count && swl_output_held(press->pen.output) > MOST_TEXT_BYTES)
        hand_over(press);
}

static bool copy_links(struct item *item, const struct swl_batch *from)
{
    item->links.count = 0;
    for (size_t row = 0; row < from->count; row++) {
        item->batch.first_link[row] = (uint32_t)item->links.count;
        item->batch.link_count[row] = from->link_count[row];
        for (size_t i = 0; i < from->link_count[row]; i++)
            if (!swl_array_append(&item->links, from->links[from->first_link[row] + i]))
                return false;
    }
    item->batch.links = item->links.items;
    return true;
}

void swl_press_add(struct swl_press *press, const struct swl_batch *batch)
{
    struct sheet *sheet = press->sheet;
    if (!press->sheet_count || batch->count < LEAST_ROWS) {
        press->printer.print(press->printer.context, &press->pen, batch, swl_press_note(press));
        swl_press_go_on(press);
        return;
    }
    struct item *item = &sheet->items[sheet->count];
    keep_text(press);
    item->text_end = sheet->text.count;
    if (!swl_batch_copy(&item->batch, batch, press->printer.uses_stamps) ||
        (batch->links && !copy_links(item, batch)))
        swl_output_fail_memory(press->pen.output);
    else if (++sheet->count == SHEET_BATCHES || sheet->text.count > MOST_TEXT_BYTES)
        hand_over(press);
}

void *swl_press_note(struct swl_press *press)
{
    return press->sheet->notes + press->sheet->count * press->printer.note_bytes;
}

struct swl_output *swl_press_output(struct swl_press *press)
{
    return press->pen.output;
}

static bool start_pen(struct swl_pen *pen, const struct swl_printer *printer,
                      struct swl_output *output)
{
    *pen = (struct swl_pen){ output,
                             { .format = printer->format_name },
                             { .format = printer->format_key } };
    return output;
}

static void free_pen(struct swl_pen *pen, const struct swl_press *press)
{
    if (pen->output != press->output)
        swl_output_close(pen->output);
    swl_label_cache_free(&pen->names);
    swl_label_cache_free(&pen->keys);
}

static void free_press(struct swl_press *press)
{
    for (size_t i = 0; press->sheets && i < SWL_MAX(press->sheet_count, 1); i++) {
        struct sheet *sheet = &press->sheets[i];
        for (size_t j = 0; j < SHEET_BATCHES; j++) {
            free(sheet->items[j].links.items);
            free(sheet->items[j].batch.arguments.items);
        }
        free_pen(&sheet->pen, press);
        free(sheet->text.items);
        free(sheet->notes);
    }
    free_pen(&press->pen, press);
    free(press->sheets);
    free(press);
}

struct swl_press *swl_press_open(const struct swl_printer *printer, struct swl_output *output,
                                 struct swl_error *error)
{
    size_t cores = SWL_MIN(swl_core_count(), MOST_CORES);
    struct swl_press *press = malloc(sizeof *press);
    if (!press)
        return NULL;
    *press = (struct swl_press){ *printer, output, .sheet_count = cores > 1 ? 2 * cores : 0 };
    press->sheet = press->sheets = calloc(SWL_MAX(press->sheet_count, 1), sizeof *press->sheets);
    bool fine = start_pen(&press->pen, printer, cores > 1 ? swl_output_in_memory(error) : output) &&
                press->sheets;
    for (size_t i = 0; fine && i < SWL_MAX(press->sheet_count, 1); i++) {
        struct sheet *sheet = &press->sheets[i];
        sheet->chore = (struct swl_chore){ print_sheet, .finish = write_sheet };
        sheet->press = press;
        fine = (sheet->notes = malloc(SHEET_BATCHES * printer->note_bytes + 1)) &&
               start_pen(&sheet->pen, printer, swl_output_in_memory(&sheet->error));
    }
    if (!fine) {
        free_press(press);
        return NULL;
    }
    swl_crew_start(&press->crew, cores);
    return press;
}

int swl_press_close(struct swl_press *press, int status)
{
    if (!press)
        return status;
    if (press->sheet_count && status >= 0 && !press->pen.output->status)
        hand_over(press);
    int rc = swl_crew_stop(&press->crew);
    rc = status < 0 ? status : rc < 0 ? rc : press->pen.output->status;
    free_press(press);
    return rc;
}
