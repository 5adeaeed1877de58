#include "timeline/doubts/findings.h"

#include "base/text.h"
#include "base/text_map.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define SUBJECT_BYTES 1024

static bool add(struct swl_model *model, enum swl_finding_kind kind, const char *subject,
                const char *format, va_list arguments)
{
    char text[2 * SUBJECT_BYTES];
    size_t used = (size_t)(stpcpy(text, subject) - text);
    vsnprintf(text + used, sizeof text - used, format, arguments);
    if (swl_map_get_text(&model->finding_texts, text, 0) != SWL_MAP_NONE)
        return true;
    char *copy = strdup(text);
    struct swl_finding *finding = copy ? swl_array_push(&model->findings) : NULL;
    if (!finding) {
        free(copy);
        return false;
    }
    *finding = (struct swl_finding){ kind, copy };
    model->shown.findings = model->findings.items;
    model->shown.finding_count = model->findings.count;
    return swl_map_put_text(&model->finding_texts, text, 0, 0);
}

void swl_find(struct swl_model *model, enum swl_finding_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    model->findings_lost |= !add(model, kind, "", format, arguments);
    va_end(arguments);
}

void swl_find_in_device(struct swl_model *model, enum swl_finding_kind kind,
                        const struct swl_timeline_device *device, const char *format, ...)
{
    char subject[SUBJECT_BYTES];
    snprintf(subject, sizeof subject, "%s: device %" PRIu32 " ", device->rank->path,
             device->meta.device);
    va_list arguments;
    va_start(arguments, format);
    model->findings_lost |= !add(model, kind, subject, format, arguments);
    va_end(arguments);
}

void swl_find_in_lane(struct swl_model *model, enum swl_finding_kind kind,
                      const struct swl_timeline_lane *lane, const char *format, ...)
{
    const struct swl_timeline_rank *rank = lane->device->rank;
    char device[32] = "", name[80] = "", subject[SUBJECT_BYTES];
    if (rank->device_count > 1)
        snprintf(device, sizeof device, "device %" PRIu32 ", ", lane->meta.device);
    if (*lane->meta.name)
        snprintf(name, sizeof name, " (%.*s)", swl_text_fit(lane->meta.name, 64), lane->meta.name);
    snprintf(subject, sizeof subject, "%s: %slane %" PRIu32 "%s ", rank->path, device,
             lane->meta.lane, name);
    va_list arguments;
    va_start(arguments, format);
    model->findings_lost |= !add(model, kind, subject, format, arguments);
    va_end(arguments);
}

void swl_findings_free(struct swl_model *model)
{
    for (size_t i = 0; i < model->findings.count; i++)
        free((char *)model->findings.items[i].text);
    free(model->findings.items);
    swl_map_free(&model->finding_texts);
}
