/* The HTML around a page's data: its style, its scripts, and the data as compressed parcels. */
#ifndef SWL_EXPORT_PAGE_SHELL_H
#define SWL_EXPORT_PAGE_SHELL_H

#include "base/output.h"

/* Data that is compressed in memory. Zeroed, there is none. */
struct swl_parcel {
    struct swl_output *output; /* takes the data */
    int fd;
    size_t bytes; /* once it is sealed */
};

int swl_parcel_open(struct swl_parcel *parcel, struct swl_error *error);
int swl_parcel_seal(struct swl_parcel *parcel);
void swl_parcel_close(struct swl_parcel *parcel);

struct swl_shell {
    const char *title, *lead;        /* any bytes; the second is for readers without scripts */
    const struct swl_parcel *report; /* JSON */
    const struct swl_parcel *rows;   /* NULL on a page without a timeline */
};

int swl_shell_print(const struct swl_shell *shell, struct swl_output *output,
                    struct swl_error *error);

#endif
