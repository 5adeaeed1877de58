/* A list of words as it is typed after --categories: "compute,memory" or "compute, memory". */
#ifndef SWL_BASE_LIST_H
#define SWL_BASE_LIST_H

#include <stdbool.h>
#include <string.h>

struct swl_word {
    const char *text; /* not terminated */
    size_t length;
};

static inline struct swl_word swl_word_trim(const char *text, size_t length)
{
    for (; length && *text == ' '; length--)
        text++;
    while (length && text[length - 1] == ' ')
        length--;
    return (struct swl_word){ text, length };
}

/* Takes the next word off `*list`, which becomes NULL with the last. */
static inline struct swl_word swl_list_next(const char **list)
{
    const char *text = *list;
    size_t length = strcspn(text, ",");
    *list = text[length] ? text + length + 1 : NULL;
    return swl_word_trim(text, length);
}

static inline bool swl_word_is(struct swl_word word, const char *text)
{
    struct swl_word other = swl_word_trim(text, strlen(text));
    return word.length == other.length && !memcmp(word.text, other.text, word.length);
}

static inline bool swl_list_has(const char *list, const char *text)
{
    while (list)
        if (swl_word_is(swl_list_next(&list), text))
            return true;
    return false;
}

#endif
