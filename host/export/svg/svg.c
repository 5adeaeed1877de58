/* Prints a picture: a title, the time axis, the rows, and a legend that says what is not shown. */
#include "export/export.h"

#include "base/text.h"
#include "export/caption.h"
#include "export/label_cache.h"
#include "export/svg/picture.h"
#include "export/svg/xml.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* In pixels. x counts from the start of the time axis, with the rows' titles to its left. */
#define MARGIN 20
#define GUTTER 176
#define WIDTH (MARGIN + GUTTER + SWL_PICTURE_PIXELS + 2 * MARGIN)
#define ROWS_TOP 84
#define LINE 20
#define SWATCH 18

#define MOST_TALL_ROWS 60
#define SHADES 4
#define MOST_NAME_COLUMNS 40
#define MOST_LINE_COLUMNS 165
#define MOST_KEYS (SWL_PICTURE_COLOURS + 1 + SWL_MARKS)

/* Light enough for dark letters, and told apart without the red that marks loss. */
static const char *const colours[SWL_PICTURE_COLOURS + 1] = {
    "#7fb2e5", "#f6b26b", "#8fd19e", "#c3a5e8", "#f3d96b", "#76d0d0", "#f0a6c8",
    "#b9cf6f", "#c9ab8c", "#9fa8f0", "#b5e0f5", "#ffd3b0", "#c3c9d1",
};

static const char style[] =
    "<style>\n"
    "text{font:11px 'DejaVu Sans',Verdana,sans-serif;fill:#1f2933;pointer-events:none}\n"
    ".title{font-size:16px;font-weight:bold}.heading{font-weight:bold}.quiet{fill:#616e7c}\n"
    ".end{text-anchor:end}.middle{text-anchor:middle}.small text{font-size:9px}\n"
    ".band{fill:#f3f5f8}.grid{stroke:#dde2e8}.axis{stroke:#7b8794}\n"
    ".merged{fill:none;pointer-events:none}.tip{fill:#fff;fill-opacity:0}\n"
    ".counter{fill:#cfd9e6;stroke:#52606d;stroke-width:.75}\n"
    ".m1{fill:#323f4b}.m2{fill:url(#lost)}.m4{fill:#7b2cbf}\n"
    ".m3{fill-opacity:.5;stroke:#b44d12;stroke-width:1.25;stroke-dasharray:4 2}\n"
    ".link{fill:none;stroke:#323f4b;stroke-opacity:.55;stroke-width:.8;marker-end:url(#head)}\n";

static const char definitions[] =
    "</style>\n<defs><pattern id=\"lost\" width=\"6\" height=\"6\" patternUnits=\"userSpaceOnUse\" "
    "patternTransform=\"rotate(45)\"><rect width=\"6\" height=\"6\" fill=\"#fde0e0\" "
    "fill-opacity=\".8\"/><rect width=\"2\" height=\"6\" fill=\"#ef6b6b\"/></pattern>\n"
    "<marker id=\"head\" viewBox=\"0 0 6 6\" refX=\"6\" refY=\"3\" markerWidth=\"6\" "
    "markerHeight=\"6\" orient=\"auto\"><path d=\"M0 0L6 3L0 6z\" fill=\"#323f4b\"/></marker>"
    "</defs>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n";

static const struct {
    const char *meaning, *merged_colour;
    double least_pixels;
} marks[SWL_MARKS] = {
    [SWL_MARK_INSTANT] = { "instant", "#323f4b", 0 },
    [SWL_MARK_HOLE] = { "lost markers", "#ef6b6b", 2 },
    [SWL_MARK_UNFINISHED] = { "open, cut or otherwise not closed", "#b44d12", 3 },
    [SWL_MARK_RESET] = { "reset", "#7b2cbf", 2.5 },
};

/* An entry of the legend. A link is one with SWL_MARKS for its mark. */
struct key {
    const char *text;
    uint8_t colour;
    enum swl_mark mark;
    int x, line;
};

struct svg {
    struct swl_output *output;
    const struct swl_picture *picture;
    int bar;                       /* the height of a span */
    int top[SWL_PICTURE_ROWS + 1]; /* of each row; the last one is their bottom */
    struct key keys[MOST_KEYS];
    size_t key_count;
};

static void print_text(const struct svg *svg, const char *text, size_t columns)
{
    char *xml = swl_xml_text(text, columns);
    if (xml)
        swl_output_text(svg->output, xml);
    else
        swl_output_fail_memory(svg->output);
    free(xml);
}

static void print_label(const struct svg *svg, const char *class, int x, int y, const char *text,
                        size_t columns)
{
    swl_output_format(svg->output, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    print_text(svg, text, columns);
    swl_output_text(svg->output, "</text>\n");
}

/* Takes the text. */
static void print_line(const struct svg *svg, const char *class, int y, char *text)
{
    print_label(svg, class, -GUTTER, y, text, MOST_LINE_COLUMNS);
    free(text);
}

static int baseline(const struct svg *svg, size_t row)
{
    return svg->top[row] + svg->bar / 2 + (svg->bar > 12 ? 4 : 3);
}

static void place_rows(struct svg *svg)
{
    const struct swl_picture *picture = svg->picture;
    bool tall = picture->row_count <= MOST_TALL_ROWS;
    int y = ROWS_TOP;
    svg->bar = tall ? 18 : 10;
    for (size_t i = 0; i < picture->row_count; i++) {
        y += picture->rows[i].heading ? 8 : picture->rows[i].starts_band ? (tall ? 6 : 1) : 0;
        svg->top[i] = y;
        y += svg->bar + 1;
    }
    svg->top[picture->row_count] = y + 6;
}

static void add_key(struct svg *svg, const char *text, uint8_t colour, enum swl_mark mark)
{
    struct key key = { text, colour, mark, -GUTTER, 0 };
    if (svg->key_count) {
        const struct key *last = &svg->keys[svg->key_count - 1];
        size_t columns = SWL_MIN(swl_text_columns(last->text), MOST_NAME_COLUMNS);
        key.x = last->x + SWATCH + (int)((double)columns * SWL_COLUMN_PIXELS) + MARGIN;
        key.line = last->line;
    }
    if (key.x + SWATCH + MOST_NAME_COLUMNS * SWL_COLUMN_PIXELS > SWL_PICTURE_PIXELS + MARGIN) {
        key.x = -GUTTER;
        key.line++;
    }
    svg->keys[svg->key_count++] = key;
}

static void place_keys(struct svg *svg)
{
    const struct swl_picture *picture = svg->picture;
    for (uint8_t colour = 0; colour < SWL_PICTURE_COLOURS && picture->legend[colour]; colour++)
        add_key(svg, picture->legend[colour]->text, colour, SWL_MARK_NONE);
    if (picture->name_count > SWL_PICTURE_COLOURS)
        add_key(svg, "other names", SWL_PICTURE_COLOURS, SWL_MARK_NONE);
    for (enum swl_mark mark = SWL_MARK_INSTANT; mark < SWL_MARKS; mark++) {
        if (picture->has_mark[mark])
            add_key(svg, marks[mark].meaning, SWL_PICTURE_COLOURS, mark);
    }
    if (picture->arrows.count)
        add_key(svg, "link", 0, SWL_MARKS);
}

/* Leaves the element open for a tooltip, and returns its name. */
static const char *start_shape(const struct svg *svg, enum swl_mark mark, uint8_t colour, double x,
                               double width, int y, int height)
{
    if (mark == SWL_MARK_INSTANT) {
        swl_output_format(svg->output, "<path class=\"m1\" d=\"M%.1f %dh7l-3.5 7z\">", x - 3.5, y);
        return "path";
    }
    swl_output_text(svg->output, "<rect class=\"");
    if (mark == SWL_MARK_NONE || mark == SWL_MARK_UNFINISHED)
        swl_output_format(svg->output, "c%u%s", colour, mark ? " m3" : "");
    else
        swl_output_format(svg->output, "m%d", mark);
    swl_output_format(svg->output, "\" x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\">", x, y,
                      SWL_MAX(width, marks[mark].least_pixels), height);
    return "rect";
}

static void print_shape(const struct svg *svg, const struct swl_shape *shape)
{
    double width = shape->right - shape->left;
    int y = svg->top[shape->row];
    int height = svg->top[shape->row + shape->row_count - 1] + svg->bar - y;
    /* A hairline between spans that touch. */
    width -= SWL_MIN(width / 4, 0.8);
    const char *element =
        start_shape(svg, shape->mark, shape->colour, shape->left, width, y, height);
    swl_output_format(svg->output, "<title>%s</title></%s>\n", shape->tooltip, element);
    if (shape->caption)
        swl_output_format(svg->output, "<text x=\"%.0f\" y=\"%d\">%s</text>\n", shape->left + 3,
                          baseline(svg, shape->row), shape->caption);
}

/* Marks lie over spans. */
static void print_shapes(const struct svg *svg)
{
    static const enum swl_mark order[] = { SWL_MARK_NONE, SWL_MARK_UNFINISHED, SWL_MARK_HOLE,
                                           SWL_MARK_INSTANT, SWL_MARK_RESET };
    for (size_t layer = 0; layer < SWL_COUNT(order); layer++) {
        for (size_t i = 0; i < svg->picture->shapes.count; i++) {
            if (svg->picture->shapes.items[i].mark == order[layer])
                print_shape(svg, &svg->picture->shapes.items[i]);
        }
    }
}

/* What each cell of a row shows, as a number from 1; 0 for nothing. */
typedef unsigned paint_fn(const struct swl_picture_row *row, int cell);

static unsigned paint_of_pixel(const struct swl_picture_row *row, int x)
{
    const struct swl_pixel *pixel = &row->pixels[x];
    if (!pixel->used || row->counter)
        return 0;
    long shade = lroundf(SWL_MIN(pixel->busy, 1) * SHADES);
    return pixel->colour * SHADES + (unsigned)SWL_MAX(shade, 1);
}

static unsigned paint_of_mark(const struct swl_picture_row *row, int cell)
{
    return row->marks[cell];
}

/* One path, whose stroke is as wide as a row is high, holds all the runs of one paint. */
static void print_runs(const struct svg *svg, paint_fn *paint_of, unsigned paint, int cell_pixels,
                       const char *colour, double opacity)
{
    int cells = SWL_PICTURE_PIXELS / cell_pixels;
    bool started = false;
    for (size_t i = 0; i < svg->picture->row_count; i++) {
        const struct swl_picture_row *row = &svg->picture->rows[i];
        for (int first = 0, end = 0; first < cells; end = first = end + 1) {
            while (end < cells && paint_of(row, end) == paint)
                end++;
            if (end == first)
                continue;
            if (!started)
                swl_output_format(svg->output,
                                  "<path class=\"merged\" stroke=\"%s\" stroke-opacity=\"%g\" "
                                  "stroke-width=\"%d\" d=\"",
                                  colour, opacity, svg->bar);
            started = true;
            swl_output_format(svg->output, "M%d %dh%d", first * cell_pixels,
                              svg->top[i] + svg->bar / 2, (end - first) * cell_pixels);
        }
    }
    swl_output_text(svg->output, started ? "\"/>\n" : "");
}

static void print_merged_spans(const struct svg *svg)
{
    for (unsigned colour = 0; colour < SWL_COUNT(colours); colour++) {
        for (unsigned shade = 1; shade <= SHADES; shade++)
            print_runs(svg, paint_of_pixel, colour * SHADES + shade, 1, colours[colour],
                       (double)shade / SHADES);
    }
}

static void print_merged_marks(const struct svg *svg)
{
    for (enum swl_mark mark = SWL_MARK_INSTANT; mark < SWL_MARKS; mark++)
        print_runs(svg, paint_of_mark, mark, SWL_MARK_PIXELS, marks[mark].merged_colour, 0.6);
}

/* From its first sample to its last, scaled to its own range and zero. */
static void print_counter(const struct svg *svg, const struct swl_picture_row *row, int bottom)
{
    float floor = (float)SWL_MIN(row->least, 0), range = (float)SWL_MAX(row->most, 0) - floor;
    float held = 0;
    int first = 0, last = SWL_PICTURE_PIXELS - 1, y = bottom;
    while (first < last && !row->pixels[first].used)
        first++;
    while (last > first && !row->pixels[last].used)
        last--;
    swl_output_format(svg->output, "<path class=\"counter\" d=\"M%d %d", first, bottom);
    for (int x = first; x <= last; x++) {
        const struct swl_pixel *pixel = &row->pixels[x];
        float share = range > 0 ? ((pixel->used ? pixel->peak : held) - floor) / range : 0;
        int next = bottom - (int)lroundf(share * (float)(svg->bar - 2));
        held = pixel->used ? pixel->last : held;
        if (next != y)
            swl_output_format(svg->output, "H%dV%d", x, y = next);
    }
    swl_output_format(svg->output, "H%dV%dz\"><title>", last + 1, bottom);
    print_text(svg, row->title, MOST_NAME_COLUMNS);
    swl_output_format(svg->output, ": from %" PRId64 " to %" PRId64 "</title></path>\n", row->least,
                      row->most);
}

static void print_row(const struct svg *svg, size_t index)
{
    const struct swl_picture_row *row = &svg->picture->rows[index];
    int y = baseline(svg, index);
    size_t columns = (size_t)((GUTTER - 8) / SWL_COLUMN_PIXELS);
    if (row->heading)
        print_label(svg, "heading", -GUTTER, y, row->title, MOST_LINE_COLUMNS - 20);
    else if (row->title)
        print_label(svg, row->counter ? "quiet end" : "end", -8, y, row->title, columns);
    if (row->counter)
        print_counter(svg, row, svg->top[index] + svg->bar);
    if (row->merged_spans)
        swl_output_format(
            svg->output,
            "<rect class=\"tip\" y=\"%d\" width=\"%d\" height=\"%d\"><title>%s spans, "
            "merged</title></rect>\n",
            svg->top[index], SWL_PICTURE_PIXELS, svg->bar, swl_show_count(row->merged_spans).text);
}

static void print_bands(const struct svg *svg)
{
    const struct swl_picture_row *rows = svg->picture->rows;
    for (size_t first = 0, count = svg->picture->row_count; first < count; first++) {
        size_t last = first;
        if (!rows[first].starts_band)
            continue;
        while (last + 1 < count && !rows[last + 1].starts_band && !rows[last + 1].heading)
            last++;
        swl_output_format(
            svg->output, "<rect class=\"band\" y=\"%d\" width=\"%d\" height=\"%d\"/>\n",
            svg->top[first], SWL_PICTURE_PIXELS, svg->top[last] + svg->bar - svg->top[first]);
    }
}

/* 1, 2 or 5 times a power of ten, so that at most ten fit. */
static int64_t choose_tick_ns(int64_t length_ns)
{
    int64_t power = 1;
    while (length_ns / power > 50)
        power *= 10;
    return power * (length_ns / power > 20 ? 5 : length_ns / power > 10 ? 2 : 1);
}

static void print_axis(const struct svg *svg)
{
    static const char *const time_units[] = { " ns", " us", " ms", " s" };
    static const char *const cycle_units[] = { "", "k", "M", "G" };
    const struct swl_picture *picture = svg->picture;
    int64_t tick_ns = choose_tick_ns(picture->to_ns - picture->from_ns), unit_ns = 1;
    bool cycles = picture->chart.timeline->selection.cycles;
    const char *const *units = cycles ? cycle_units : time_units;
    size_t unit = 0;
    for (; unit + 1 < SWL_COUNT(time_units) && unit_ns * 1000 <= tick_ns; unit++)
        unit_ns *= 1000;
    print_label(svg, "quiet", -GUTTER, ROWS_TOP - 9,
                cycles ? "cycles from the start" : "time from the start", MOST_NAME_COLUMNS);
    for (int64_t tick = (picture->from_ns + tick_ns - 1) / tick_ns;
         tick <= picture->to_ns / tick_ns; tick++) {
        double x = floor(swl_picture_x(picture, tick * tick_ns)) + 0.5;
        swl_output_format(
            svg->output,
            "<path class=\"grid\" d=\"M%.1f %dV%d\"/><path class=\"axis\" "
            "d=\"M%.1f %dv-5\"/><text class=\"middle\" x=\"%.0f\" y=\"%d\">%s%s</text>\n",
            x, ROWS_TOP, svg->top[picture->row_count], x, ROWS_TOP, x, ROWS_TOP - 9,
            swl_show_count((uint64_t)(tick * tick_ns / unit_ns)).text, units[unit]);
    }
    swl_output_format(svg->output, "<path class=\"axis\" d=\"M0 %d.5h%d\"/>\n", ROWS_TOP - 1,
                      SWL_PICTURE_PIXELS);
}

/* Returns how many it drew. */
static uint64_t print_arrows(const struct svg *svg)
{
    uint64_t drawn = 0;
    for (size_t i = 0; i < svg->picture->arrows.count; i++) {
        const struct swl_arrow *arrow = &svg->picture->arrows.items[i];
        if (!arrow->seen[0] || !arrow->seen[1])
            continue;
        int from = svg->top[arrow->row[0]] + svg->bar / 2,
            to = svg->top[arrow->row[1]] + svg->bar / 2;
        swl_output_format(svg->output, "<path class=\"link\" d=\"M%.1f %dL%.1f %d\"><title>",
                          arrow->x[0], from, arrow->x[1], to);
        print_text(svg, arrow->label->text, MOST_NAME_COLUMNS);
        swl_output_text(svg->output, "</title></path>\n");
        drawn++;
    }
    return drawn;
}

static void print_legend(const struct svg *svg, int top)
{
    for (size_t i = 0; i < svg->key_count; i++) {
        const struct key *key = &svg->keys[i];
        int y = top + key->line * LINE;
        double x = key->x + (key->mark == SWL_MARK_INSTANT || key->mark == SWL_MARK_RESET ? 7 : 0);
        if (key->mark == SWL_MARKS)
            swl_output_format(svg->output, "<path class=\"link\" d=\"M%d %dh13\"/>", key->x, y + 6);
        else
            swl_output_format(svg->output, "</%s>",
                              start_shape(svg, key->mark, key->colour, x,
                                          key->mark == SWL_MARK_RESET ? 0 : 12, y, 12));
        print_label(svg, "key", key->x + SWATCH, y + 10, key->text, MOST_NAME_COLUMNS);
    }
}

/* What the picture leaves out. */
static void print_footnote(const struct svg *svg, int y, uint64_t arrows)
{
    const struct swl_picture *picture = svg->picture;
    struct swl_output *output = svg->output;
    swl_output_format(output, "<text class=\"quiet\" x=\"%d\" y=\"%d\">%s spans.", -GUTTER, y,
                      swl_show_count(picture->spans).text);
    if (picture->merged_spans)
        swl_output_format(output, " %s are merged; the paler, the more idle.",
                          swl_show_count(picture->merged_spans).text);
    if (picture->strips_per_band > 1)
        swl_output_format(output, " %u lanes share a row.", picture->strips_per_band);
    if (picture->hidden)
        swl_output_format(output, " %s spans and samples have no row.",
                          swl_show_count(picture->hidden).text);
    if (arrows < picture->links)
        swl_output_format(output, " %" PRIu64 " of %s links are drawn.", arrows,
                          swl_show_count(picture->links).text);
    if (picture->merged_spans || picture->hidden || arrows < picture->links)
        swl_output_text(output, picture->chart.timeline->selection.cycles
                                    ? " --steps and --lane show more."
                                    : " --from, --to and --lane show more.");
    swl_output_text(output, "</text>\n");
}

static void print_head(const struct svg *svg, int height)
{
    const struct swl_chart *chart = &svg->picture->chart;
    swl_output_format(svg->output,
                      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" "
                      "viewBox=\"0 0 %d %d\">\n%s",
                      WIDTH, height, WIDTH, height, style);
    for (size_t i = 0; i < SWL_COUNT(colours); i++)
        swl_output_format(svg->output, ".c%zu{fill:%s}", i, colours[i]);
    swl_output_format(svg->output, "\n%s<g transform=\"translate(%d)\">\n", definitions,
                      MARGIN + GUTTER);
    print_line(svg, "title", 30,
               chart->timeline->rank_count == 1
                   ? swl_caption_rank(chart, chart->timeline->ranks)
                   : swl_text_format("%s ranks", swl_show_count(chart->timeline->rank_count).text));
    print_line(svg, "quiet", 48, swl_caption_axis(chart));
}

static void print_picture(struct svg *svg)
{
    place_rows(svg);
    place_keys(svg);
    int legend_top = svg->top[svg->picture->row_count] + 12;
    int legend_lines = svg->key_count ? svg->keys[svg->key_count - 1].line + 1 : 0;
    int footnote_y = legend_top + legend_lines * LINE + 12;
    print_head(svg, footnote_y + MARGIN);
    print_bands(svg);
    print_axis(svg);
    swl_output_text(svg->output, svg->bar > 12 ? "<g>\n" : "<g class=\"small\">\n");
    print_merged_spans(svg);
    for (size_t i = 0; i < svg->picture->row_count; i++)
        print_row(svg, i);
    print_shapes(svg);
    print_merged_marks(svg);
    swl_output_text(svg->output, "</g>\n");
    uint64_t arrows = print_arrows(svg);
    print_legend(svg, legend_top);
    print_footnote(svg, footnote_y, arrows);
    swl_output_text(svg->output, "</g>\n</svg>\n");
}

int swl_print_svg(const struct swl_export *job, struct swl_output *output, struct swl_error *error)
{
    struct swl_picture picture = { 0 };
    struct svg svg = { .output = output, .picture = &picture };
    int rc = swl_picture_lay_out(&picture, job->timeline, error);
    if (rc >= 0 && (rc = swl_picture_fill(&picture, job->timeline, error)) >= 0)
        print_picture(&svg);
    swl_picture_free(&picture);
    return rc;
}
