/* Prints batches on all cores, and writes them in their order among all else that is printed. */
#ifndef SWL_EXPORT_PRESS_H
#define SWL_EXPORT_PRESS_H

#include "export/label_cache.h"

/* What a thread prints with. */
struct swl_pen {
    struct swl_output *output;
    struct swl_label_cache names, keys;
};

struct swl_printer {
    const void *context;
    size_t note_bytes; /* what a batch is printed with, beside itself */
    bool uses_stamps;  /* as swl_batch_copy() has it */
    /* On any thread, and later: it may use the batch's track and labels, but nothing that changes.
     */
    void (*print)(const void *context, struct swl_pen *pen, const struct swl_batch *batch,
                  const void *note);
    char *(*format_name)(const struct swl_label *label);
    char *(*format_key)(const struct swl_label *label);
};

struct swl_press;

/* NULL when memory is out. Until the press is closed, `output` is its alone. */
struct swl_press *swl_press_open(const struct swl_printer *printer, struct swl_output *output,
                                 struct swl_error *error);

/* For all else. Its status is the press's. */
struct swl_output *swl_press_output(struct swl_press *press);

/* Where the next batch's note goes. */
void *swl_press_note(struct swl_press *press);

void swl_press_add(struct swl_press *press, const struct swl_batch *batch);

/* Lets what went to its output be written. Whoever prints much there calls it now and then, when no
 * note is under way. */
void swl_press_go_on(struct swl_press *press);

/* Writes the rest. Returns `status` if that is a failure, and else the press's own. */
int swl_press_close(struct swl_press *press, int status);

#endif
