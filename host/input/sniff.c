#include "input/sniff.h"

#include "capture/reader.h"
#include "json/reader.h"
#include "json/value.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const simpler_keys[] = {
    "chip_swimlane_level",
    "l2_swimlane_level",
    "l2_perf_level",
    "aicore_tasks",
    "aicpu_tasks",
    "scheduler_tasks",
    NULL,
};

static enum swl_form foreign(const char *path, const char *cause, struct swl_error *why)
{
    swl_error_set(why, SWL_ERROR_FORMAT, "%s: not a capture: %s", path, cause);
    return SWL_FORM_FOREIGN;
}

/* Reads no further than the first key that tells. */
static enum swl_form sniff_keys(struct swl_json_in *in, const char *path, struct swl_error *why)
{
    for (const char *key; (key = swl_json_key(in)); swl_json_skip(in)) {
        if (!strcmp(key, "captures"))
            return SWL_FORM_JSON;
        if (swl_word_index(simpler_keys, key) >= 0)
            return SWL_FORM_SIMPLER;
        if (!strcmp(key, "conditions") || !strcmp(key, "quantile_error")) {
            foreign(path, "it is a saved summary, which only `diff` takes; name the capture", why);
            return SWL_FORM_SUMMARY;
        }
        if (!strcmp(key, "traceEvents"))
            return SWL_FORM_CHROME;
    }
    return swl_json_status(in) ? SWL_FORM_FOREIGN
                               : foreign(path,
                                         "it is JSON, but neither from `export -f json`, nor "
                                         "simpler's records, nor a Chrome trace; name one of those",
                                         why);
}

/* A Chrome trace may be a bare list of events. */
static bool starts_with_event(struct swl_json_in *in)
{
    static const char *const keys[] = { "ph", NULL };
    return swl_json_enter(in, SWL_TOKEN_LIST) && swl_json_enter(in, SWL_TOKEN_OBJECT) &&
           swl_json_known_key(in, keys, &(uint32_t){ 0 }) == 0;
}

static enum swl_form sniff_json(int fd, const char *path, const char *cause, struct swl_error *why)
{
    struct swl_json_in *in;
    if (swl_json_open(fd, path, &in, why) < 0)
        return SWL_FORM_FOREIGN;
    swl_json_take_any_bytes(in);
    enum swl_token_kind first = swl_json_next(in);
    enum swl_form form = SWL_FORM_CHROME;
    if (first == SWL_TOKEN_OBJECT && swl_json_object(in, "it"))
        form = sniff_keys(in, path, why);
    else if (first != SWL_TOKEN_LIST || !starts_with_event(in))
        form = foreign(path, cause, why);
    swl_json_close(in);
    return form;
}

static const char *guess(const uint8_t *lead)
{
    if (!memcmp(lead, "\xff\xfe", 2) || !memcmp(lead, "\xfe\xff", 2))
        return "it is text in UTF-16; save it as UTF-8";
    if (!memcmp(lead, "\x1f\x8b", 2))
        return "it is compressed, and not JSON; if it holds a capture, gunzip it first";
    if (!memcmp(lead + 1, "SWL", 3) || !memcmp(lead + 3, "SWL", 3))
        return "it was one, until it was copied as text; copy the original as binary";
    return "it does not start as one; name a file that `swimlane record` wrote";
}

enum swl_form swl_sniff(int fd, const char *path, bool may_be_json, struct swl_error *why)
{
    uint8_t lead[SWL_LEAD_BYTES] = { 0 };
    ssize_t bytes = pread(fd, lead, sizeof lead, 0);
    if (bytes <= 0)
        return foreign(
            path, bytes ? strerror(errno) : "it is empty; name a file that `swimlane record` wrote",
            why);
    if (swl_starts_capture(lead, (uint64_t)bytes))
        return SWL_FORM_CAPTURE;
    return may_be_json ? sniff_json(fd, path, guess(lead), why) : foreign(path, guess(lead), why);
}

enum swl_form swl_form_of(const char *path)
{
    struct swl_error why;
    struct stat status;
    bool regular = stat(path, &status) == 0 && S_ISREG(status.st_mode);
    int fd = regular ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return SWL_FORM_FOREIGN;
    enum swl_form form = swl_sniff(fd, path, true, &why);
    close(fd);
    return form;
}
