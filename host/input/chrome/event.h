/* Reads one of Chrome's trace events, whatever the order and the types of its members. */
#ifndef SWL_INPUT_CHROME_EVENT_H
#define SWL_INPUT_CHROME_EVENT_H

#include "json/reader.h"

#define SWL_CHROME_MOST_ARGUMENTS 32
#define SWL_CHROME_NAME_BYTES (32u << 10)
#define SWL_CHROME_CATEGORY_BYTES (1u << 10)
#define SWL_CHROME_WORD_BYTES 256 /* an id, or the name of a thread or an argument */

/* Of an event's `id`, or of another member that names one. */
struct swl_chrome_id {
    uint64_t value; /* if it is no number, a hash */
    bool given, is_number;
};

struct swl_chrome_event {
    char phase; /* 0 if it has none */
    bool has_time, has_length;
    bool malformed; /* a member is of no use as it is written */
    bool encloses;  /* "bp": "e" */
    bool flow_in, flow_out;
    bool local, global; /* the scope of `id`, if it says */
    int64_t time_ns, length_ns;
    struct swl_chrome_id id, flow_id, task;
    size_t argument_count, surplus_arguments;
    struct swl_chrome_number {
        int64_t value;
        bool rounded;
        char key[SWL_CHROME_WORD_BYTES + 1];
    } arguments[SWL_CHROME_MOST_ARGUMENTS];
    char process[SWL_CHROME_WORD_BYTES + 1], thread[SWL_CHROME_WORD_BYTES + 1];
    char title[SWL_CHROME_WORD_BYTES + 1]; /* its argument `name` */
    char category[SWL_CHROME_CATEGORY_BYTES + 1], name[SWL_CHROME_NAME_BYTES + 1];
};

void swl_chrome_read_event(struct swl_json_in *in, struct swl_chrome_event *event);

/* Takes one value. False if it is no whole number, quoted or not. */
bool swl_chrome_read_whole(struct swl_json_in *in, int64_t *value);

/* NULL if the event has no such number. */
const struct swl_chrome_number *swl_chrome_argument(const struct swl_chrome_event *event,
                                                    const char *key);

#endif
