/* Whatever is printed can be read, and text is escaped and cut between its characters. */
#include "base/quantity.h"
#include "base/text.h"

#include <criterion/criterion.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDS 20000

/* Every magnitude below 2^bits is as likely as any other. */
static uint64_t any(unsigned short seed[3], int bits)
{
    return (uint64_t)exp2(erand48(seed) * bits) - 1;
}

static bool is_near(uint64_t read, uint64_t printed, double share)
{
    return fabs((double)read - (double)printed) <= share * (double)printed;
}

Test(quantity, whatever_is_printed_is_read_to_its_last_digit)
{
    unsigned short seed[3] = { 1, 2, 3 };
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t amount = any(seed, 61), read;
        int64_t sign = round % 2 ? -1 : 1, ns;
        bool right = swl_parse_time(swl_show_ns(sign * (int64_t)amount).text, &ns) &&
                     is_near((uint64_t)(sign * ns), amount, 0.005) &&
                     swl_parse_size(swl_show_bytes(amount).text, &read) &&
                     is_near(read, amount, 0.006) &&
                     swl_parse_shown_count(swl_show_count(amount).text, &read) && read == amount &&
                     swl_parse_hz(swl_show_hz((double)(amount >> 10)).text, &read) &&
                     is_near(read, amount >> 10, 1e-7);
        if (!right)
            cr_assert_fail("%" PRIu64 " is not read back", amount);
    }
}

Test(quantity, parts_of_a_time_add_up_exactly)
{
    unsigned short seed[3] = { 4, 5, 6 };
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t hours = any(seed, 19), minutes = any(seed, 6), ns = any(seed, 36);
        char text[80];
        int64_t read;
        snprintf(text, sizeof text, "%" PRIu64 "h%" PRIu64 "m%" PRIu64 ".%09" PRIu64 "s", hours,
                 minutes, ns / 1000000000, ns % 1000000000);
        if (!swl_parse_time(text, &read) ||
            (uint64_t)read != (hours * 60 + minutes) * 60000000000 + ns)
            cr_assert_fail("%s is misread", text);
    }
}

Test(quantity, what_is_ambiguous_or_too_large_is_refused)
{
    static const char *const times[] = { "",
                                         "-",
                                         "s",
                                         ".",
                                         "1m30",
                                         "1,5s",
                                         "1.2.3s",
                                         "1e3",
                                         "--1",
                                         "1 2",
                                         "1s-2s",
                                         "50000d",
                                         "99999999999999999999999ns",
                                         "nan",
                                         "1y" };
    static const char *const sizes[] = { "",     "K",   "-1",  "1.5",       "1.5B",
                                         "1,5M", "1K1", "1KK", "16777216T", "18446744073709551616",
                                         "0x",   "1Ki" };
    int64_t ns;
    uint64_t bytes;
    for (size_t i = 0; i < sizeof times / sizeof *times; i++)
        cr_assert(!swl_parse_time(times[i], &ns), "'%s' is read", times[i]);
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        cr_assert(!swl_parse_size(sizes[i], &bytes), "'%s' is read", sizes[i]);
    cr_assert(swl_parse_size("18446744073709551615", &bytes) && bytes == UINT64_MAX);
}

Test(text, fit_keeps_the_most_whole_characters)
{
    static const char text[] = "a\u044f\u6838\U0001f3cab";
    static const int whole[] = { 0, 1, 1, 3, 3, 3, 6, 6, 6, 6, 10, 11, 11 };
    for (size_t most = 0; most < sizeof whole / sizeof *whole; most++)
        cr_assert_eq(swl_text_fit(text, most), whole[most], "with room for %zu", most);
}

Test(text, stray_bytes_are_spelled_and_their_neighbours_stay)
{
    char *shown =
        swl_text_printable("\u044f\xd1|\xc0\xaf|\xed\xa0\x80|\xf4\x90\x80\x80|\xc2\x9b|\xe6\xa0");
    cr_assert_str_eq(
        shown, "\u044f\\xd1|\\xc0\\xaf|\\xed\\xa0\\x80|\\xf4\\x90\\x80\\x80|\\xc2\\x9b|\\xe6\\xa0");
    free(shown);
}
