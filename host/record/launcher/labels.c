#include "record/launcher/labels.h"

#include "json/value.h"

#include <string.h>

/* Together these keep the labels inside one metadata chunk, however they must be escaped. */
#define MAX_LABELS 128
#define MAX_LABEL_BYTES 1024

int swl_labels_add(json_t **labels, const char *text, struct swl_error *error)
{
    const char *equals = strchr(text, '=');
    if (strlen(text) > MAX_LABEL_BYTES || json_object_size(*labels) == MAX_LABELS)
        return swl_fail(error, SWL_ERROR_ARGUMENT,
                        "label '%.40s': a capture holds at most %d labels of %d bytes each", text,
                        MAX_LABELS, MAX_LABEL_BYTES);
    if (!equals || equals == text)
        return swl_fail(error, SWL_ERROR_ARGUMENT, "label '%s' is not of the form KEY=VALUE", text);
    if (!*labels)
        *labels = json_object();
    json_t *key = swl_json_text(text, (size_t)(equals - text));
    int failed = json_object_set_new(*labels, json_string_value(key),
                                     swl_json_text(equals + 1, strlen(equals + 1)));
    json_decref(key);
    return failed ? swl_fail_memory(error) : 0;
}
