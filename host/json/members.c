#include "json/members.h"

#include "capture/fields.h"
#include "json/reader.h"

static json_t *read_list(struct swl_json_in *in, const char *key, struct swl_error *error)
{
    json_t *list = json_array();
    for (bool entered = swl_json_list(in, key); entered && swl_json_item(in);)
        if (json_array_append_new(list, swl_json_value(in)) < 0 && !swl_json_status(in))
            swl_json_check(in, swl_fail_memory(error));
    return list;
}

int swl_json_load_members(const char *path, const char *const *values, const char *const *lists,
                          json_t **out, struct swl_error *error)
{
    struct swl_json_in *in;
    int rc = swl_json_open_path(path, &in, error);
    if (rc < 0)
        return rc;
    json_t *members = json_object();
    bool entered = swl_json_object(in, "the document");
    for (const char *key; entered && (key = swl_json_key(in));) {
        int value = swl_word_index(values, key), list = swl_word_index(lists, key);
        if (value < 0 && list < 0) {
            swl_json_skip(in);
            continue;
        }
        key = list < 0 ? values[value] : lists[list];
        json_t *member = list < 0 ? swl_json_value(in) : read_list(in, key, error);
        if (json_object_set_new(members, key, member) < 0 && !swl_json_status(in))
            swl_json_check(in, swl_fail_memory(error));
    }
    if ((rc = swl_json_finish(in)) < 0)
        json_decref(members);
    else
        *out = members;
    return rc;
}
