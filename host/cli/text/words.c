#include "cli/text/words.h"

#include <string.h>

static void add_word(struct cli_words *words, const char *word)
{
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_./:,=+@%";
    const char *quote = *word && !word[strspn(word, plain)] ? "" : "'";
    char *end = words->text + strlen(words->text);
    words->too_long |=
        (size_t)(end - words->text) + 4 * strlen(word) + sizeof " ''" > sizeof words->text;
    if (words->too_long)
        return;
    end = stpcpy(stpcpy(end, *words->text ? " " : ""), quote);
    for (; *word; word++)
        end = stpcpy(end, *word == '\'' ? "'\\''" : (char[]){ *word, '\0' });
    stpcpy(end, quote);
}

void cli_add_option(struct cli_words *words, const char *name, const char *value)
{
    if (value) {
        add_word(words, name);
        add_word(words, value);
    }
}

void cli_add_inputs(struct cli_words *words, char *const *inputs, int count,
                    const struct swl_timeline_options *reading)
{
    for (int i = 0; i < count; i++)
        add_word(words, inputs[i]);
    cli_add_option(words, "--barrier", reading->barrier);
    cli_add_option(words, "--step", reading->selection.step);
    cli_add_option(words, "--unit", reading->selection.cycles ? "cycles" : NULL);
}

const char *cli_words_text(const struct cli_words *words)
{
    return words->too_long ? NULL : words->text;
}
