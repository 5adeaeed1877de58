/* Parts of a command line, quoted for a shell, for reports that name a command to run next. */
#ifndef SWL_CLI_TEXT_WORDS_H
#define SWL_CLI_TEXT_WORDS_H

#include "timeline/timeline.h"

/* Zeroed, there is none. */
struct cli_words {
    char text[1024];
    bool too_long;
};

/* Adds nothing if `value` is NULL. */
void cli_add_option(struct cli_words *words, const char *name, const char *value);

/* The inputs, and the options that say how to read them. */
void cli_add_inputs(struct cli_words *words, char *const *inputs, int count,
                    const struct swl_timeline_options *reading);

/* NULL if they did not fit. */
const char *cli_words_text(const struct cli_words *words);

#endif
