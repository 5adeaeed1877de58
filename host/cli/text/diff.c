#include "cli/text/diff.h"

#include "base/text.h"
#include "cli/cli.h"
#include "cli/text/table.h"
#include "report/diff/wording.h"

#include <stdlib.h>

#define MOST_ROWS 30

/* A row's cells between its name and its verdict. */
struct figures {
    struct swl_phrase cells[6];
};

static char *had(char *text)
{
    if (!text)
        cli_out_of_memory();
    return text;
}

static size_t rows_of(const struct swl_diff *diff, bool all)
{
    return all ? diff->changes.count : SWL_MIN(diff->changes.count, MOST_ROWS);
}

static struct figures figures_of(const struct swl_change *change)
{
    const struct swl_change *shown = swl_change_shown(change);
    const struct swl_change_side *old = &shown->sides[SWL_OLD], *new = &shown->sides[SWL_NEW];
    return (struct figures){ {
        swl_phrase("%s", swl_change_show_ns(old->ns).text),
        swl_phrase("%s", swl_change_show_ns(new->ns).text),
        swl_phrase("%s", swl_change_show_percent(shown).text),
        swl_phrase("%s", swl_change_show_ns(shown->noise_ns).text),
        swl_phrase("%s / %s", swl_show_count(old->count).text, swl_show_count(new->count).text),
        swl_phrase("%s", shown->pairs ? swl_show_count(shown->pairs).text : ""),
    } };
}

static enum cli_style style_of(const struct swl_diff *diff, const struct swl_change *change)
{
    return change->verdict == SWL_CHANGE_SLOWER          ? CLI_RED
           : swl_change_is_doubtful(change, diff->gated) ? CLI_YELLOW
                                                         : CLI_PLAIN;
}

static void print_outcome(const struct swl_diff *diff)
{
    char *worst = diff->changes.count ? had(swl_change_title(diff, diff->changes.items)) : NULL;
    char *sentence = had(swl_diff_sentence(diff, worst));
    for (size_t i = 0; i < json_array_size(diff->doubts); i++)
        cli_paragraph(stdout, CLI_YELLOW, "Cannot tell: %s.",
                      json_string_value(json_array_get(diff->doubts, i)));
    if (*sentence)
        cli_paragraph(stdout,
                      (worst ? style_of(diff, diff->changes.items) : CLI_PLAIN) ?: CLI_GREEN, "%s",
                      sentence);
    free(sentence);
    free(worst);
}

void cli_print_diff_text(const struct swl_diff *diff, bool all)
{
    struct cli_table table =
        CLI_TABLE("name", ">old", ">new", ">change", ">noise", ">spans", ">pairs", "~verdict");
    size_t rows = rows_of(diff, all);
    table.whole = all;
    cli_paragraph(stdout, CLI_BOLD, "%s", swl_diff_heading(diff).text);
    for (size_t i = 0; i < rows; i++) {
        const struct swl_change *change = &diff->changes.items[i];
        struct figures figures = figures_of(change);
        char *title = had(swl_change_title(diff, change));
        cli_text_cell(&table, title);
        free(title);
        for (size_t j = 0; j < SWL_COUNT(figures.cells); j++)
            cli_text_cell(&table, figures.cells[j].text);
        cli_text_cell(&table, swl_change_phrase(diff, change).text);
        cli_style_cell(&table, style_of(diff, change));
    }
    cli_table_print(&table, stdout);
    if (diff->changes.count > rows)
        printf("and %zu more, which --all lists\n", diff->changes.count - rows);
    putchar('\n');
    print_outcome(diff);
}

/* A code span, in which no markup, mention or link takes effect. Only a table needs | escaped. */
static char *quoted(const char *raw, bool in_table)
{
    char *text = had(swl_text_printable(raw));
    size_t fence = 1, length = strlen(text);
    for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
        fence = SWL_MAX(fence, strspn(at, "`") + 1);
    bool padded = fence > 1 || !length;
    char *code = had(malloc(2 * (length + fence + 2))), *end = code;
    end = (char *)memset(end, '`', fence) + fence;
    if (padded)
        *end++ = ' ';
    for (const char *at = text; *at; *end++ = *at++)
        if (*at == '|' && in_table)
            *end++ = '\\';
    if (padded)
        *end++ = ' ';
    ((char *)memset(end, '`', fence))[fence] = '\0';
    free(text);
    return code;
}

static char *quoted_title(const struct swl_diff *diff, const struct swl_change *change,
                          bool in_table)
{
    char *title = had(swl_change_title(diff, change)), *code = quoted(title, in_table);
    free(title);
    return code;
}

static void print_markdown_row(const struct swl_diff *diff, const struct swl_change *change)
{
    struct figures figures = figures_of(change);
    const char *bold = style_of(diff, change) == CLI_PLAIN ? "" : "**";
    char *title = quoted_title(diff, change, true);
    printf("| %s |", title);
    free(title);
    for (size_t i = 0; i < SWL_COUNT(figures.cells); i++)
        printf(" %s |", figures.cells[i].text);
    printf(" %s%s%s |\n", bold, swl_change_phrase(diff, change).text, bold);
}

static void print_markdown_remark(const char *kind, const char *text)
{
    char *code = quoted(text, false);
    printf("%s: %s\n\n", kind, code);
    free(code);
}

void cli_print_diff_markdown(const struct swl_diff *diff, bool all)
{
    char *worst = diff->changes.count ? quoted_title(diff, diff->changes.items, false) : NULL;
    char *sentence = had(swl_diff_sentence(diff, worst));
    size_t rows = rows_of(diff, all);
    if (*sentence)
        printf("**%s**\n\n", sentence);
    free(sentence);
    free(worst);
    for (size_t i = 0; i < json_array_size(diff->doubts); i++)
        print_markdown_remark("**Cannot tell**",
                              json_string_value(json_array_get(diff->doubts, i)));
    for (void *at = json_object_iter(diff->warnings); at;
         at = json_object_iter_next(diff->warnings, at))
        print_markdown_remark("Warning", json_object_iter_key(at));
    puts("| Name | Old | New | Change | Noise | Spans | Pairs | Verdict |\n"
         "| --- | ---: | ---: | ---: | ---: | ---: | ---: | --- |");
    for (size_t i = 0; i < rows; i++)
        print_markdown_row(diff, &diff->changes.items[i]);
    printf("\n%s.", swl_diff_heading(diff).text);
    if (diff->changes.count > rows)
        printf(" `--all` lists %zu more.", diff->changes.count - rows);
    putchar('\n');
}
