#include "cli/text/summary_cores.h"

#include "base/quantity.h"
#include "base/text.h"
#include "cli/text/table.h"
#include "report/place.h"

#define MOST_CORES 2
#define MOST_HOLDERS 5
#define MOST_NAME_BYTES 24

static const char *name_of(const struct swl_holder *holder)
{
    return holder->name                         ? holder->name
           : holder->kind == SWL_HOLDER_UNKNOWN ? "(unknown)"
                                                : "(no thread)";
}

static double percent(const struct swl_share *share)
{
    return swl_percent(share->on_core_ns, share->core_ns);
}

static bool is_same_core(const struct swl_share *one, const struct swl_share *other)
{
    return one->device == other->device && one->core == other->core;
}

static struct swl_phrase core_phrase(const struct swl_preemption *preemption,
                                     const struct swl_share *share)
{
    const struct swl_timeline *timeline = preemption->timeline;
    return timeline->rank_count > 1 || timeline->ranks->device_count > 1
               ? swl_phrase("%u of %s", share->core,
                            swl_device_phrase(timeline, share->device).text)
               : swl_phrase("%u", share->core);
}

static struct swl_phrase victim_phrase(const struct swl_preemption *preemption,
                                       const struct swl_taking *taking)
{
    return swl_phrase("%s (%s)", taking->victim->meta.name,
                      swl_lane_phrase(preemption->timeline, taking->victim).text);
}

/* Returns the first share of the next core. */
static const struct swl_share *print_core(const struct swl_preemption *preemption,
                                          const struct swl_share *first, size_t *lines)
{
    const struct swl_share *share = first, *end = swl_array_end(&preemption->shares);
    struct swl_phrase list = { "" };
    for (; share < end && is_same_core(share, first); share++) {
        const char *name = name_of(&share->holder);
        if (share - first < MOST_HOLDERS || share->holder.kind == SWL_HOLDER_UNKNOWN)
            list = swl_phrase("%s%s%.*s %.1f%%", list.text, share > first ? ", " : "",
                              swl_text_fit(name, MOST_NAME_BYTES), name, percent(share));
    }
    *lines += cli_paragraph(stdout, CLI_PLAIN, "Core %s: %s%s", core_phrase(preemption, first).text,
                            list.text, share - first > MOST_HOLDERS ? ", and more." : ".");
    return share;
}

static size_t print_briefly(const struct swl_preemption *preemption)
{
    const struct swl_share *share = preemption->shares.items;
    const struct swl_name_on_core *name = preemption->names.items;
    const struct swl_taking *taking = preemption->takings.items;
    size_t lines = 0;
    for (int i = 0; i < MOST_CORES && share < swl_array_end(&preemption->shares); i++)
        share = print_core(preemption, share, &lines);
    if (preemption->names.count && name->preempted)
        lines +=
            cli_paragraph(stdout, CLI_PLAIN, "Preempted most: %s, on the core for %s of its %s.",
                          name->label->text, swl_show_ns(name->on_core_ns).text,
                          swl_show_ns(name->length_ns).text);
    if (preemption->takings.count)
        lines += cli_paragraph(stdout, CLI_PLAIN,
                               "Took most: %s had the core for %s of the spans of %s.",
                               name_of(&taking->by), swl_show_ns(taking->ns).text,
                               victim_phrase(preemption, taking).text);
    return lines;
}

static void print_table(struct cli_table *table)
{
    if (table->cells.count)
        putchar('\n');
    table->indent = 2;
    table->whole = true;
    cli_table_print(table, stdout);
}

static void print_shares(const struct swl_preemption *preemption)
{
    struct cli_table table = CLI_TABLE("core", "held by", "as", ">turns", ">on the core", ">share");
    for (size_t i = 0; i < preemption->shares.count; i++) {
        const struct swl_share *share = &preemption->shares.items[i];
        cli_text_cell(&table, core_phrase(preemption, share).text);
        cli_text_cell(&table, name_of(&share->holder));
        cli_text_cell(&table, share->holder.kind == SWL_HOLDER_INTERRUPT ? "interrupt"
                              : share->holder.kind == SWL_HOLDER_THREAD  ? "thread"
                                                                         : NULL);
        cli_text_cell(&table, share->turns ? swl_show_count(share->turns).text : NULL);
        cli_text_cell(&table, swl_show_ns(share->on_core_ns).text);
        cli_cell(&table, "%.1f%%", percent(share));
    }
    print_table(&table);
}

static void print_takings(const struct swl_preemption *preemption)
{
    struct cli_table table = CLI_TABLE("preempted in a span", "by", ">times", ">taken");
    for (size_t i = 0; i < preemption->takings.count; i++) {
        const struct swl_taking *taking = &preemption->takings.items[i];
        cli_text_cell(&table, victim_phrase(preemption, taking).text);
        cli_text_cell(&table, name_of(&taking->by));
        cli_text_cell(&table, taking->count ? swl_show_count(taking->count).text : NULL);
        cli_text_cell(&table, swl_show_ns(taking->ns).text);
    }
    print_table(&table);
}

static void print_names(const struct swl_preemption *preemption)
{
    struct cli_table table =
        CLI_TABLE("name", ">count", ">preempted", ">length", ">on the core", ">longest off it");
    for (size_t i = 0; i < preemption->names.count; i++) {
        const struct swl_name_on_core *name = &preemption->names.items[i];
        cli_text_cell(&table, name->label->text);
        cli_text_cell(&table, swl_show_count(name->count).text);
        cli_text_cell(&table, swl_show_count(name->preempted).text);
        cli_text_cell(&table, swl_show_ns(name->length_ns).text);
        cli_text_cell(&table, swl_show_ns(name->on_core_ns).text);
        cli_text_cell(&table, swl_show_ns(name->most_off_core_ns).text);
    }
    print_table(&table);
}

size_t cli_print_preemption(const struct swl_preemption *preemption, bool all)
{
    if (!preemption->shares.count)
        return 0;
    if (!all)
        return print_briefly(preemption);
    print_shares(preemption);
    print_takings(preemption);
    print_names(preemption);
    return 0;
}
