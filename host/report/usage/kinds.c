#include "report/usage/kinds.h"

#include "base/text_map.h"

#include <ctype.h>
#include <stdlib.h>

static bool is_separator(char character)
{
    return character && strchr(" ._-:#/()[]", character);
}

/* A number goes with the separators around it, which leave one space between two words. */
static struct swl_kind kind_of(const struct swl_lane_meta *lane)
{
    struct swl_kind kind = { lane->role, "" };
    size_t length = 0;
    for (const char *at = lane->name; *at && length < sizeof kind.name - 1;) {
        if (!isdigit((unsigned char)*at)) {
            kind.name[length++] = *at++;
            continue;
        }
        while (isdigit((unsigned char)*at) || is_separator(*at))
            at++;
        while (length && is_separator(kind.name[length - 1]))
            length--;
        if (length && *at)
            kind.name[length++] = ' ';
    }
    kind.name[length] = '\0';
    return kind;
}

static bool place_lane(struct swl_kinds *kinds, struct swl_map *places,
                       const struct swl_timeline_lane *lane)
{
    struct swl_kind kind = kind_of(&lane->meta);
    uint32_t *place = &kinds->of_lane[lane->index];
    if ((*place = swl_map_get_text(places, kind.name, kind.role)) != SWL_MAP_NONE)
        return true;
    *place = (uint32_t)kinds->all.count;
    return swl_array_append(&kinds->all, kind) &&
           swl_map_put_text(places, kind.name, kind.role, *place);
}

bool swl_kinds_find(const struct swl_timeline *timeline, struct swl_kinds *kinds)
{
    struct swl_map places = { 0 };
    bool fine = (kinds->of_lane = calloc(timeline->lane_count + 1, sizeof *kinds->of_lane));
    for (size_t i = 0; fine && i < timeline->lane_count; i++)
        fine = place_lane(kinds, &places, &timeline->lanes[i]);
    swl_map_free(&places);
    return fine;
}

void swl_kinds_free(struct swl_kinds *kinds)
{
    free(kinds->all.items);
    free(kinds->of_lane);
}
