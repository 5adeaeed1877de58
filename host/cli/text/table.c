#include "cli/text/table.h"

#include "base/text.h"
#include "cli/cli.h"

#include <locale.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <wchar.h>

#define GAP 2       /* between columns */
#define NARROWEST 9 /* no column is cut to less */
#define ELLIPSIS "..."

struct column {
    char kind; /* '>', '~' or 0 */
    int width; /* 0 = left out */
    const char *heading;
    const char *rest; /* what is still to print of the current row's cell */
};

/* Spaces are held back until text follows them, so that no line ends in one. */
struct line {
    FILE *to;
    int spaces;
};

static void *needed(void *memory)
{
    struct swl_error error;
    if (memory)
        return memory;
    (void)swl_fail_memory(&error);
    exit(cli_fail(&error));
}

static char *harmless_text(const char *format, va_list arguments)
{
    char *bytes;
    if (vasprintf(&bytes, format, arguments) < 0)
        bytes = NULL;
    char *text = needed(swl_text_printable(needed(bytes)));
    free(bytes);
    return text;
}

/* Steps over one character and returns its width. Text is UTF-8, whatever the user's locale. */
static int step(const char **text)
{
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    wchar_t character = 0;
    int bytes = mbtowc(&character, *text, 4);
    int width = wcwidth(character);
    uselocale(before);
    *text += SWL_MAX(bytes, 1);
    return width < 0 ? 1 : width;
}

static int width_between(const char *text, const char *end)
{
    int width = 0;
    while (text < end)
        width += step(&text);
    return width;
}

static int width_of(const char *text)
{
    return width_between(text, text + strlen(text));
}

/* The end of the longest start of `text` that fits. */
static const char *fitting(const char *text, int width)
{
    for (const char *next = text; *next && (width -= step(&next)) >= 0;)
        text = next;
    return text;
}

/* Likewise, but between words where there is such a place. */
static const char *fitting_words(const char *text, int width)
{
    const char *end = fitting(text, width);
    const char *space = *end ? memrchr(text, ' ', (size_t)(end - text) + 1) : NULL;
    return space && space > text ? space : end;
}

static bool wants_colour(FILE *to)
{
    const char *no_colour = getenv("NO_COLOR"), *terminal = getenv("TERM");
    return !(no_colour && *no_colour) && !(terminal && !strcmp(terminal, "dumb")) &&
           isatty(fileno(to));
}

/* Returns the width of what it printed. */
static int put(struct line *line, enum cli_style style, const char *text, const char *end)
{
    static const char *const codes[] = {
        [CLI_BOLD] = "1", [CLI_GREEN] = "32", [CLI_YELLOW] = "33", [CLI_RED] = "1;31"
    };
    if (text == end)
        return 0;
    fprintf(line->to, "%*s", line->spaces, "");
    line->spaces = 0;
    if (style != CLI_PLAIN && wants_colour(line->to))
        fprintf(line->to, "\033[%sm%.*s\033[0m", codes[style], (int)(end - text), text);
    else
        fwrite(text, 1, (size_t)(end - text), line->to);
    return width_between(text, end);
}

/* Bytes that two texts share at their start, in whole characters. */
static size_t shared_start(const char *one, const char *other)
{
    size_t bytes = 0;
    while (one[bytes] && one[bytes] == other[bytes])
        bytes++;
    while (bytes && (one[bytes] & 0xc0) == 0x80)
        bytes--;
    return bytes;
}

/* Keeps the start, and then the end or, if that would hide where it differs, that place. */
static char *shortened(const char *text, size_t differs_at, int width)
{
    const int dots = (int)strlen(ELLIPSIS);
    const char *head_end = fitting(text, (width - dots) / 2), *rest = text;
    int room = width - dots - width_between(text, head_end);
    for (int left = width_of(text); left > room;)
        left -= step(&rest);
    const char *rest_end = text + strlen(text), *place = text + differs_at;
    if (place >= head_end && place < rest)
        rest_end = fitting(rest = place, room - dots);
    char *cut;
    int length = asprintf(&cut, "%.*s" ELLIPSIS "%.*s%s", (int)(head_end - text), text,
                          (int)(rest_end - rest), rest, *rest_end ? ELLIPSIS : "");
    return needed(length < 0 ? NULL : cut);
}

static int by_text(const void *a, const void *b)
{
    return strcmp((*(struct cli_cell *const *)a)->text, (*(struct cli_cell *const *)b)->text);
}

/* Once sorted, the text that is most like another is next to it. */
static void shorten_column(struct cli_table *table, size_t column, int width)
{
    struct cli_cell **cells = needed(calloc(table->cells.count + 1, sizeof(struct cli_cell *)));
    size_t count = 0, before = 0;
    for (size_t at = column; at < table->cells.count; at += table->column_count)
        if (width_of(table->cells.items[at].text) > width)
            cells[count++] = &table->cells.items[at];
    qsort(cells, count, sizeof(struct cli_cell *), by_text);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !by_text(&cells[first], &cells[end]))
            end++;
        size_t after = end < count ? shared_start(cells[first]->text, cells[end]->text) : 0;
        for (size_t i = first; i < end; i++) {
            char *text = cells[i]->text;
            cells[i]->text = shortened(text, SWL_MAX(before, after), width);
            free(text);
        }
        before = after;
    }
    free(cells);
}

/* Prints as much of the column's cell as belongs on this line. */
static void put_cell(struct line *line, struct column *column, enum cli_style style)
{
    const char *text = column->rest, *end = text + strlen(text);
    int spare = column->width - width_of(text);
    if (column->kind == '>') {
        line->spaces += spare;
        put(line, style, text, end);
    } else {
        end = fitting_words(text, column->width);
        spare = column->width - put(line, style, text, end);
        line->spaces += spare;
    }
    line->spaces += GAP;
    column->rest = end + strspn(end, " ");
}

/* Without `cells`, the headings. */
static size_t print_row(const struct cli_table *table, struct column *columns,
                        const struct cli_cell *cells, FILE *to)
{
    bool more = false;
    size_t lines = 0;
    for (size_t i = 0; i < table->column_count; i++) {
        columns[i].rest = !columns[i].width ? "" : cells ? cells[i].text : columns[i].heading;
        if (cells && !columns[i].kind && width_of(columns[i].rest) > columns[i].width) {
            lines += cli_line(to, "%*s%s", table->indent, "", columns[i].rest);
            columns[i].rest = "";
        }
        more |= *columns[i].rest != '\0';
    }
    for (; more; lines++) {
        struct line line = { to, table->indent };
        more = false;
        for (size_t i = 0; i < table->column_count; i++) {
            if (columns[i].width)
                put_cell(&line, &columns[i], cells ? cells[i].style : CLI_BOLD);
            more |= *columns[i].rest != '\0';
        }
        fputc('\n', to);
    }
    return lines;
}

/* Returns the table's width. */
static int measure(const struct cli_table *table, struct column *columns)
{
    int total = table->indent - GAP;
    for (size_t i = 0; i < table->column_count; i++) {
        struct column *column = &columns[i];
        const char *heading = table->headings[i];
        if (*heading == '>' || *heading == '~')
            column->kind = *heading++;
        column->heading = heading;
        for (size_t at = i; at < table->cells.count; at += table->column_count) {
            int width = width_of(table->cells.items[at].text);
            column->width = SWL_MAX(column->width, width);
        }
        if (column->width) {
            column->width = SWL_MAX(column->width, width_of(heading));
            total += column->width + GAP;
        }
    }
    return total;
}

static void shrink(struct column *columns, size_t count, int excess)
{
    for (; excess > 0; excess--) {
        struct column *widest = NULL;
        for (struct column *column = columns; column < columns + count; column++)
            if (column->kind != '>' && column->width > (widest ? widest->width : NARROWEST))
                widest = column;
        if (!widest)
            return;
        widest->width--;
    }
}

size_t cli_table_print(struct cli_table *table, FILE *to)
{
    struct column *columns = needed(calloc(table->column_count, sizeof *columns));
    shrink(columns, table->column_count, measure(table, columns) - CLI_COLUMNS);
    for (size_t i = 0; !table->whole && i < table->column_count; i++)
        if (!columns[i].kind)
            shorten_column(table, i, columns[i].width);
    size_t lines = print_row(table, columns, NULL, to);
    for (size_t at = 0; at + table->column_count <= table->cells.count; at += table->column_count)
        lines += print_row(table, columns, &table->cells.items[at], to);
    for (size_t at = 0; at < table->cells.count; at++)
        free(table->cells.items[at].text);
    free(table->cells.items);
    memset(&table->cells, 0, sizeof table->cells);
    free(columns);
    return lines;
}

void cli_cell(struct cli_table *table, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct cli_cell *cell = needed(swl_array_push(&table->cells));
    *cell = (struct cli_cell){ harmless_text(format, arguments), CLI_PLAIN };
    va_end(arguments);
}

void cli_text_cell(struct cli_table *table, const char *text)
{
    cli_cell(table, "%s", text ? text : "");
}

void cli_style_cell(struct cli_table *table, enum cli_style style)
{
    table->cells.items[table->cells.count - 1].style = style;
}

size_t cli_paragraph(FILE *to, enum cli_style style, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = harmless_text(format, arguments);
    va_end(arguments);
    int indent = (int)strspn(text, " ");
    struct column column = { '~', SWL_MAX(CLI_COLUMNS - indent, NARROWEST), .rest = text + indent };
    size_t lines = 0;
    do {
        lines++;
        struct line line = { to, indent };
        put_cell(&line, &column, style);
        fputc('\n', to);
    } while (*column.rest);
    free(text);
    return lines;
}

size_t cli_line(FILE *to, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = harmless_text(format, arguments);
    va_end(arguments);
    fprintf(to, "%s\n", text);
    free(text);
    return 1;
}
