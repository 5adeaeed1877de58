#include "report/diff/wording.h"

#include "base/quantity.h"
#include "base/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct swl_shown swl_change_show_ns(double ns)
{
    return fabs(ns) < 9e18 ? swl_show_ns(llround(ns)) : (struct swl_shown){ "-" };
}

struct swl_shown swl_change_show_percent(const struct swl_change *change)
{
    struct swl_shown shown = { "-" };
    if (isfinite(change->fraction))
        snprintf(shown.text, sizeof shown.text, "%+.1f%%", 100 * change->fraction);
    return shown;
}

struct swl_phrase swl_diff_heading(const struct swl_diff *diff)
{
    return swl_phrase("The %s of each name, over %zu old and %zu new run%s",
                      swl_metric_words[diff->rules.metric], diff->runs[SWL_OLD],
                      diff->runs[SWL_NEW], swl_plural(diff->runs[SWL_NEW]));
}

/* " on rank 3", or nothing if the change is that of all together. */
static struct swl_phrase rank_phrase(const struct swl_diff *diff, const struct swl_change *change)
{
    if (!change->decisive)
        return (struct swl_phrase){ "" };
    struct swl_change_place place = change->decisive->place;
    struct swl_phrase rank = swl_phrase("rank %" PRId64, place.rank);
    struct swl_phrase device = swl_phrase("device %" PRId64, place.device);
    bool of_device = diff->several_devices;
    return swl_phrase(" on %s%s%s%s", diff->several_ranks ? rank.text : "",
                      diff->several_ranks && of_device ? ", " : "", of_device ? device.text : "",
                      change->alike > 1 ? swl_phrase(" and %zu more", change->alike - 1).text : "");
}

static struct swl_phrase place_phrase(const struct swl_diff *diff, const struct swl_change *change)
{
    static const char *const bases[] = { [SWL_BASIS_METRIC] = "",
                                         [SWL_BASIS_LONGEST] = " in its longer spans",
                                         [SWL_BASIS_MEAN] = " in its mean" };
    return swl_phrase("%s%s", bases[swl_change_shown(change)->basis],
                      rank_phrase(diff, change).text);
}

/* Lengths alone would not show that there is much more of the work, or much less. */
static struct swl_phrase count_phrase(const struct swl_change *change)
{
    const struct swl_change_side *old = &change->sides[SWL_OLD], *new = &change->sides[SWL_NEW];
    if (!old->count || !new->count || swl_change_is_lossy(change))
        return (struct swl_phrase){ "" };
    double times = (double)new->count / (double)new->readings.count *(double)old->readings.count /
                   (double)old->count;
    return times >= 1.5 || times <= 1 / 1.5 ? swl_phrase("; %.3g times as many spans", times)
                                            : (struct swl_phrase){ "" };
}

struct swl_phrase swl_change_phrase(const struct swl_diff *diff, const struct swl_change *change)
{
    static const char *const phrases[SWL_CHANGE_VERDICTS] = {
        [SWL_CHANGE_SLOWER] = "slower",
        [SWL_CHANGE_VANISHED] = "vanished",
        [SWL_CHANGE_TOO_FEW] = "too few to tell",
        [SWL_CHANGE_UNPROVEN] = "unproven",
        [SWL_CHANGE_NOISE] = "within the noise",
        [SWL_CHANGE_FASTER] = "faster",
        [SWL_CHANGE_NEW] = "new",
        [SWL_CHANGE_SAME] = "same",
    };
    const struct swl_change *shown = swl_change_shown(change);
    bool rise = swl_change_is_unproven_rise(shown);
    return swl_phrase("%s%s%s%s%s%s%s",
                      rise && change->verdict == SWL_CHANGE_NOISE ? "a rise within the noise"
                                                                  : phrases[change->verdict],
                      place_phrase(diff, change).text, rise ? "; repeat the runs" : "",
                      change->waits && change->verdict == SWL_CHANGE_SLOWER ? "; it is a wait" : "",
                      swl_change_is_lossy(change) ? "; markers were lost" : "",
                      swl_change_unfinished(change) ? "; a span did not close" : "",
                      count_phrase(change).text);
}

char *swl_change_title(const struct swl_diff *diff, const struct swl_change *change)
{
    const struct swl_change_name *name = &change->name;
    return swl_text_format("%s%s%s%s%s%s%s", change->shares_text ? name->category : "",
                           change->shares_text ? "/" : "", name->text, name->by ? " " : "",
                           name->by ? diff->reading.selection.by ?: "" : "", name->by ? "=" : "",
                           name->by ?: "");
}

static struct swl_phrase more_phrase(size_t count)
{
    return count > 1 ? swl_phrase(", and %zu more", count - 1) : (struct swl_phrase){ "" };
}

char *swl_diff_sentence(const struct swl_diff *diff, const char *worst)
{
    const struct swl_change *change = diff->changes.items;
    size_t slower = diff->verdicts[SWL_CHANGE_SLOWER];
    if (slower) {
        const struct swl_change *shown = swl_change_shown(change);
        return swl_text_format(
            "Slower: %s%s, by %.1f%% (%s to %s)%s.", worst, place_phrase(diff, change).text,
            100 * shown->fraction, swl_change_show_ns(shown->sides[SWL_OLD].ns).text,
            swl_change_show_ns(shown->sides[SWL_NEW].ns).text, more_phrase(slower).text);
    }
    if (diff->doubtful)
        return swl_text_format("Cannot tell for %s (%s)%s.", worst,
                               swl_change_phrase(diff, change).text,
                               more_phrase(diff->doubtful).text);
    if (diff->outcome != SWL_DIFF_FINE)
        return strdup("");
    return swl_text_format("Nothing is proven more than %g%% and %s slower.",
                           100 * diff->rules.threshold, swl_show_ns(diff->rules.floor_ns).text);
}
