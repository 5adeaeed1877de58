/* Levels and covers of overlapping stretches, against dull versions of both. */
#include "export/levels.h"
#include "report/summary/cover.h"

#include <criterion/criterion.h>
#include <stdlib.h>

TestSuite(overlaps, .timeout = 120);

static int64_t below(unsigned *seed, int64_t bound)
{
    return rand_r(seed) % bound;
}

/* Every `odd` spans, one comes out of the order of ends. Returns how many levels they took. */
static uint32_t deal(unsigned seed, int odd, uint32_t *most_at_once)
{
    enum {
        SPANS = 1500,
        TIME = 4 * SPANS + 400
    };
    struct swl_levels levels = { 0 };
    static struct swl_stretch_ns spans[SPANS];
    static uint32_t numbers[SPANS];
    uint32_t at_once[TIME] = { 0 };
    for (int i = 0; i < SPANS; i++) {
        int64_t end_ns = 399 + 4 * i - (odd && !below(&seed, odd) ? below(&seed, 90) : 0);
        spans[i] =
            (struct swl_stretch_ns){ end_ns - 1 - below(&seed, below(&seed, 9) ? 6 : 300), end_ns };
        cr_assert(swl_levels_take(&levels, spans[i].begin_ns, end_ns, &numbers[i]));
        bool clashes = false;
        for (int j = 0; j < i; j++)
            clashes |= numbers[j] == numbers[i] && spans[j].end_ns > spans[i].begin_ns &&
                       spans[j].begin_ns < end_ns;
        cr_assert(!clashes, "span %d overlaps another on its level", i);
        for (int64_t ns = spans[i].begin_ns; ns < end_ns; ns++) {
            at_once[ns]++;
            *most_at_once = SWL_MAX(*most_at_once, at_once[ns]);
        }
    }
    uint32_t count = levels.count;
    swl_levels_free(&levels);
    return count;
}

Test(overlaps, spans_in_the_order_of_their_ends_take_the_fewest_levels)
{
    for (unsigned seed = 0; seed < 5; seed++) {
        uint32_t most_at_once = 0, count = deal(seed, 0, &most_at_once);
        cr_assert_eq(count, most_at_once);
    }
}

Test(overlaps, spans_out_of_order_share_no_level_either)
{
    for (unsigned seed = 0; seed < 5; seed++) {
        uint32_t most_at_once = 0, count = deal(seed, 7, &most_at_once);
        cr_assert_geq(count, most_at_once);
    }
}

/* Lanes take turns of up to `turn` stretches. The long runs reach the temporary file. */
static void cover_lanes(unsigned seed, int count, int turn)
{
    enum {
        LANES = 5,
        TIME = 6000000
    };
    struct swl_cover cover = { 0 };
    struct swl_cover_store store = { 0 };
    bool *covered = calloc(TIME, sizeof *covered);
    int64_t now_ns[LANES] = { 900, 900, 900, 900, 900 }, expected_ns = 0;
    cr_assert(covered);
    for (int done = 0; done < count;) {
        int64_t *end_ns = &now_ns[below(&seed, LANES)];
        for (int64_t left = 1 + below(&seed, turn); left--; done++) {
            *end_ns += 1 + below(&seed, 60);
            int64_t begin_ns = *end_ns - below(&seed, below(&seed, 200) ? 8 : 900);
            swl_cover_add(&cover, &store, (struct swl_stretch_ns){ begin_ns, *end_ns });
            for (; begin_ns < *end_ns; covered[begin_ns++] = true)
                expected_ns += !covered[begin_ns];
        }
    }
    cr_assert_eq(swl_cover_ns(&cover, &store), expected_ns);
    cr_assert_eq(store.has_file, count > 20000);
    swl_cover_free(&cover);
    swl_cover_store_free(&store);
    free(covered);
}

Test(overlaps, cover_is_the_union_whatever_the_order)
{
    cover_lanes(1, 300, 3);
    cover_lanes(2, 60000, 3);
    cover_lanes(3, 60000, 300);
    cover_lanes(4, 60000, 9000);
    cover_lanes(5, 500000, 5000); /* enough for several periods */
}
