/* A device that has no region, and writes its own chunks when the recorder gives it a turn. */
#ifndef SWL_RECORD_FEED_H
#define SWL_RECORD_FEED_H

#include "base/array.h"
#include "capture/writer.h"

struct swl_recorder;

enum swl_feed_turn {
    SWL_FEED_INTRODUCE, /* a part begins: say all that it needs to be read alone */
    SWL_FEED_POLL,
    SWL_FEED_FLUSH,
    SWL_FEED_FINISH,
    SWL_FEED_LET_GO, /* no more turns will come, so nobody may wait for one. Writes nothing */
};

struct swl_feed {
    int (*serve)(struct swl_feed *feed, enum swl_feed_turn turn, struct swl_writer *writer,
                 struct swl_error *error);
    bool (*has_category)(const struct swl_feed *feed, const char *name, size_t length);
    void (*close)(struct swl_feed *feed);

    /* The recorder sets these as it takes the feed; the two numbers at its start. */
    const struct swl_warner *warner;
    const char *categories; /* NULL = all */
    bool block;
    uint32_t device, host_device; /* the second is for the feed's own host spans */

    /* The feed keeps these current. */
    uint64_t kept, lost;
    bool inexact, vanished;
    int64_t rest_ns; /* how long its next poll can wait */
};

struct swl_feeds {
    SWL_ARRAY(struct swl_feed *) all;
};

/* Gives the feeds the device numbers from `first` on, and their host spans the ones after. */
int swl_feeds_number(struct swl_feeds *feeds, size_t first, struct swl_error *error);
int swl_feeds_serve(struct swl_feeds *feeds, enum swl_feed_turn turn, struct swl_writer *writer,
                    struct swl_error *error);
int64_t swl_feeds_rest_ns(const struct swl_feeds *feeds, int64_t rest_ns);
bool swl_feeds_have_category(const struct swl_feeds *feeds, const char *name, size_t length);
void swl_feeds_close(struct swl_feeds *feeds);

/* Before the start. On success the recorder closes the feed as it closes itself. */
int swl_recorder_add_feed(struct swl_recorder *recorder, struct swl_feed *feed, bool needs_thread,
                          struct swl_error *error);

/* Whether the caller is the thread of some recorder with SWL_RECORDER_THREAD. */
bool swl_recorder_is_own_thread(void);

#endif
