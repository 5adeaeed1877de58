/* Arrow's C data and stream interfaces. Their specification fixes these layouts. */
#ifndef SWL_EXPORT_ARROW_INTERFACE_H
#define SWL_EXPORT_ARROW_INTERFACE_H

#include <stdint.h>

#define SWL_ARROW_NULLABLE 2

struct swl_arrow_schema {
    const char *format, *name, *metadata;
    int64_t flags, child_count;
    struct swl_arrow_schema **children, *dictionary;
    void (*release)(struct swl_arrow_schema *schema); /* NULL once released, or moved elsewhere */
    void *owner;
};

struct swl_arrow_array {
    int64_t length, null_count, offset, buffer_count, child_count;
    const void **buffers;
    struct swl_arrow_array **children, *dictionary;
    void (*release)(struct swl_arrow_array *array);
    void *owner;
};

/* The first two return 0 or an errno. A released array ends the stream. */
struct swl_arrow_stream {
    int (*get_schema)(struct swl_arrow_stream *stream, struct swl_arrow_schema *out);
    int (*get_next)(struct swl_arrow_stream *stream, struct swl_arrow_array *out);
    const char *(*get_last_error)(struct swl_arrow_stream *stream);
    void (*release)(struct swl_arrow_stream *stream);
    void *owner;
};

#endif
