#include "report/probe/self_test.h"

#include "base/array.h"
#include "base/order.h"

#include <string.h>

/* One lane's readings of its counter before and after one ping came. */
struct bracket {
    uint64_t ping, unheard_ticks, heard_ticks;
    uint32_t lane_index;
};

struct lane_report {
    struct swl_selftest_tally tally;
    bool follows; /* no markers were dropped since its last pattern */
    uint32_t next_pattern;
    bool compared;
    int64_t least_offset_ticks, most_offset_ticks;
};

struct reader {
    struct swl_self_test *test;
    struct lane_report *lanes;
    SWL_ARRAY(struct bracket) brackets;
    struct swl_error *error;
};

#define NO_CATEGORY(id, text)
#define NAME_ID(id, category, text) id,
#define NAME_TEXT(id, category, text) text,
enum name {
    SWL_SELFTEST_NAMES(NO_CATEGORY, NAME_ID) FOREIGN
};

static enum name name_of(const struct swl_label *label)
{
    static const char *const texts[] = { SWL_SELFTEST_NAMES(NO_CATEGORY, NAME_TEXT) };
    enum name name = strcmp(label->category, SWL_SELFTEST_CATEGORY) ? FOREIGN : 0;
    while (name < FOREIGN && strcmp(label->text, texts[name]) != 0)
        name++;
    return name;
}

static void take_pattern(struct swl_self_test *test, struct lane_report *lane, uint64_t task)
{
    test->patterns++;
    test->wrong_patterns += task != swl_selftest_pattern((uint32_t)task) ||
                            (lane->follows && (uint32_t)task != lane->next_pattern);
    lane->next_pattern = (uint32_t)task + 1;
    lane->follows = true;
}

static int take_span(void *context, const struct swl_span *span, bool opened)
{
    struct reader *reader = context;
    enum name name = name_of(span->label);
    (void)opened;
    reader->test->ran |= name != FOREIGN;
    if (name == SWL_SELFTEST_PATTERN && span->has_begin)
        take_pattern(reader->test, &reader->lanes[span->track->lane->index], span->task);
    if (name != SWL_SELFTEST_PING || span->argument_count != 2)
        return 0;
    struct bracket *bracket = swl_array_push(&reader->brackets);
    if (!bracket)
        return swl_fail_memory(reader->error);
    *bracket = (struct bracket){ span->task, (uint64_t)span->arguments[0].value,
                                 (uint64_t)span->arguments[1].value, span->track->lane->index };
    return 0;
}

static void lower(int64_t *least, int64_t value)
{
    if (value >= 0 && (*least < 0 || value < *least))
        *least = value;
}

static int take_sample(void *context, const struct swl_sample *sample)
{
    struct reader *reader = context;
    struct swl_selftest_tally *tally = &reader->lanes[sample->track->lane->index].tally;
    uint64_t *const members[FOREIGN + 1] = {
        [SWL_SELFTEST_BITS_SEEN] = &tally->bits_seen,
        [SWL_SELFTEST_READS] = &tally->reads,
        [SWL_SELFTEST_REPEATS] = &tally->repeats,
        [SWL_SELFTEST_STEPS_BACK] = &tally->steps_back,
        [SWL_SELFTEST_LEAST_STEP] = &tally->least_step_ticks,
        [SWL_SELFTEST_FARTHEST_BACK] = &tally->farthest_back_ticks,
    };
    enum name name = name_of(sample->label);
    if (members[name])
        *members[name] = (uint64_t)sample->value;
    else if (name == SWL_SELFTEST_BATCHED_COST)
        lower(&reader->test->batched_ticks, sample->value);
    else if (name == SWL_SELFTEST_EAGER_COST)
        lower(&reader->test->eager_ticks, sample->value);
    return 0;
}

static int take_hole(void *context, const struct swl_hole *hole)
{
    struct reader *reader = context;
    reader->lanes[hole->track->lane->index].follows = false;
    reader->test->corrupt_stretches += hole->cause != SWL_HOLE_DROPPED;
    return 0;
}

static int by_ping(const void *left, const void *right)
{
    const struct bracket *one = left, *other = right;
    int order = SWL_ORDER(one->ping, other->ping);
    return order ? order : SWL_ORDER(one->lane_index, other->lane_index);
}

static int64_t difference(uint64_t one, uint64_t other, uint32_t bits)
{
    uint32_t spare_bits = bits && bits < 64 ? 64 - bits : 0;
    return (int64_t)((one - other) << spare_bits) >> spare_bits;
}

/* A ping came at one moment, so each pair of brackets limits the lead of one counter. */
static void compare_lanes(struct reader *reader, uint32_t bits)
{
    const struct bracket *base = reader->brackets.items;
    swl_array_sort(&reader->brackets, by_ping);
    for (size_t i = 0; i < reader->brackets.count; i++) {
        const struct bracket *own = &reader->brackets.items[i];
        struct lane_report *lane = &reader->lanes[own->lane_index];
        if (own->ping != base->ping)
            base = own;
        if (base->lane_index || !own->lane_index)
            continue;
        int64_t least = difference(own->unheard_ticks, base->heard_ticks, bits);
        int64_t most = difference(own->heard_ticks, base->unheard_ticks, bits);
        lane->least_offset_ticks =
            lane->compared ? SWL_MAX(lane->least_offset_ticks, least) : least;
        lane->most_offset_ticks = lane->compared ? SWL_MIN(lane->most_offset_ticks, most) : most;
        lane->compared = true;
    }
}

static void add_lane(struct swl_self_test *test, const struct lane_report *lane, uint32_t number)
{
    struct swl_selftest_tally *sum = &test->tally;
    const struct swl_selftest_tally *own = &lane->tally;
    sum->bits_seen |= own->bits_seen;
    sum->reads += own->reads;
    sum->repeats += own->repeats;
    sum->steps_back += own->steps_back;
    sum->farthest_back_ticks = SWL_MAX(sum->farthest_back_ticks, own->farthest_back_ticks);
    if (own->least_step_ticks &&
        (!sum->least_step_ticks || own->least_step_ticks < sum->least_step_ticks))
        sum->least_step_ticks = own->least_step_ticks;
    if (!lane->compared ||
        (test->has_offset && SWL_MAX(lane->least_offset_ticks, ~lane->most_offset_ticks) <=
                                 SWL_MAX(test->least_offset_ticks, ~test->most_offset_ticks)))
        return;
    test->has_offset = true;
    test->offset_lane = number;
    test->least_offset_ticks = lane->least_offset_ticks;
    test->most_offset_ticks = lane->most_offset_ticks;
}

int swl_self_test_read(struct swl_timeline *timeline, struct swl_self_test *test,
                       struct swl_error *error)
{
    const struct swl_timeline_device *device = timeline->ranks->devices;
    *test = (struct swl_self_test){ .batched_ticks = -1, .eager_ticks = -1 };
    if (!timeline->ranks->device_count || !device->epoch_count)
        return 0;
    test->epoch = &device->epochs[device->epoch_count - 1];
    struct reader reader = { test, calloc(timeline->lane_count + 1, sizeof *reader.lanes),
                             .error = error };
    struct swl_visitor visitor = { &reader, .span = take_span, take_sample, take_hole };
    int rc = reader.lanes ? swl_timeline_walk(timeline, &visitor, error) : swl_fail_memory(error);
    if (rc == 0)
        compare_lanes(&reader, test->epoch->meta.counter.bits);
    for (size_t i = 0; rc == 0 && i < timeline->lane_count; i++)
        add_lane(test, &reader.lanes[i], timeline->lanes[i].meta.lane);
    test->pings = reader.brackets.count;
    free(reader.brackets.items);
    free(reader.lanes);
    return rc;
}
