/*
 * Text for people: tables and paragraphs that fit CLI_COLUMNS. Any bytes may be given; control
 * characters are spelled out. Colour is used on a terminal alone, and never under NO_COLOR.
 * When memory is out these say so and exit.
 */
#ifndef SWL_CLI_TEXT_TABLE_H
#define SWL_CLI_TEXT_TABLE_H

#include "base/array.h"

#include <stdio.h>

#define CLI_COLUMNS 100

enum cli_style {
    CLI_PLAIN,
    CLI_BOLD,
    CLI_GREEN,
    CLI_YELLOW,
    CLI_RED,
};

struct cli_cell {
    char *text;
    enum cli_style style;
};

struct cli_table {
    const char *const *headings;
    size_t column_count;
    int indent;
    bool whole; /* a cell that would be cut stands on a line of its own instead */
    SWL_ARRAY(struct cli_cell) cells;
};

/*
 * struct cli_table table = CLI_TABLE("name", ">count", "~remark");
 *
 * A column whose heading starts with '>' is aligned right and is never cut. To make the table fit,
 * one with '~' is wrapped between words, and any other loses the middle of its longest cells.
 * A column whose cells are all empty is left out, and so is a line of empty headings.
 */
#define CLI_TABLE(...)                                                    \
    {                                                                     \
        .headings = (const char *const[]){ __VA_ARGS__ },                 \
        .column_count = SWL_COUNT(((const char *const[]){ __VA_ARGS__ })) \
    }

/* Each adds one cell. Rows fill from left to right, and every row needs all of its cells. */
void cli_cell(struct cli_table *table, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void cli_text_cell(struct cli_table *table, const char *text); /* NULL = empty */

/* Styles the cell that was added last. */
void cli_style_cell(struct cli_table *table, enum cli_style style);

/* Prints it, unless it has no rows, and frees its cells. These return the count of lines. */
size_t cli_table_print(struct cli_table *table, FILE *to);

/* Prints one paragraph, wrapped between words. Leading spaces indent all of its lines. */
size_t cli_paragraph(FILE *to, enum cli_style style, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Prints one line, however long. */
size_t cli_line(FILE *to, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
