#include "export/page/diff_page.h"

#include "export/page/histogram.h"
#include "export/page/page.h"
#include "report/diff/wording.h"

#include <stdlib.h>

/* Both on the same bins. A side without lengths, such as a saved summary, has null. */
static json_t *histograms_json(const struct swl_change *change)
{
    const struct swl_distribution *old = &change->sides[SWL_OLD].lengths;
    const struct swl_distribution *new = &change->sides[SWL_NEW].lengths;
    const struct swl_distribution *one = old->count ? old : new, *other = new->count ? new : old;
    int64_t least_ns = SWL_MIN(one->least_ns, other->least_ns);
    int64_t most_ns = SWL_MAX(one->most_ns, other->most_ns);
    return json_pack("[oo]", old->count ? swl_histogram_json(old, least_ns, most_ns) : json_null(),
                     new->count ? swl_histogram_json(new, least_ns, most_ns) : json_null());
}

static json_t *change_json(const struct swl_diff *diff, const struct swl_change *change)
{
    const struct swl_change *shown = swl_change_shown(change);
    const struct swl_change_side *old = &shown->sides[SWL_OLD], *new = &shown->sides[SWL_NEW];
    char *title = swl_change_title(diff, change);
    /* clang-format off */
    json_t *row = json_pack("{so ss so sb s[oo] s[II] so ss so so}",
        "title", title ? swl_page_short_text(title) : NULL,
        "verdict", swl_change_words[change->verdict],
        "phrase", swl_json_bytes(swl_change_phrase(diff, change).text),
        "of_a_part", change->decisive != NULL,
        "values_ns", swl_json_number(old->ns), swl_json_number(new->ns),
        "counts", (json_int_t)old->count, (json_int_t)new->count,
        "fraction", swl_json_number(shown->fraction),
        "change", swl_change_show_percent(shown).text,
        "noise_ns", swl_json_number(shown->noise_ns),
        "histograms", histograms_json(change));
    /* clang-format on */
    free(title);
    return row;
}

static void write_report(const struct swl_diff *diff, const char *sentence,
                         struct swl_output *output)
{
    struct swl_document document = { .output = output };
    swl_document_member(&document, "heading", swl_json_bytes(swl_diff_heading(diff).text));
    swl_document_member(&document, "sentence", swl_json_bytes(sentence));
    swl_document_member(&document, "cycles", json_boolean(diff->reading.selection.cycles));
    swl_document_member(&document, "unsure", json_boolean(diff->outcome == SWL_DIFF_CANNOT_TELL));
    swl_document_member(&document, "doubts", json_incref(diff->doubts) ?: json_array());
    swl_document_member(&document, "warnings", json_incref(diff->warnings) ?: json_object());
    swl_document_member(&document, "name_count", json_integer((json_int_t)diff->changes.count));
    swl_document_list(&document, "names");
    for (size_t i = 0; i < SWL_MIN(diff->changes.count, SWL_PAGE_MOST_NAMES); i++)
        swl_document_row(&document, change_json(diff, &diff->changes.items[i]));
    swl_document_end(&document);
}

int swl_print_diff_page(const struct swl_diff *diff, const char *title, struct swl_output *output,
                        struct swl_error *error)
{
    struct swl_parcel report = { 0 };
    char *worst = diff->changes.count ? swl_change_title(diff, diff->changes.items) : NULL;
    char *sentence = worst || !diff->changes.count ? swl_diff_sentence(diff, worst) : NULL;
    int rc = sentence ? swl_parcel_open(&report, error) : swl_fail_memory(error);
    if (rc >= 0) {
        write_report(diff, sentence, report.output);
        if ((rc = swl_parcel_seal(&report)) >= 0)
            rc = swl_shell_print(&(struct swl_shell){ title, sentence, &report, NULL }, output,
                                 error);
    }
    swl_parcel_close(&report);
    free(sentence);
    free(worst);
    return rc;
}
