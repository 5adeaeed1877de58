#include "export/page/shell.h"

#include "base/array.h"
#include "base/text.h"
#include "export/svg/xml.h"

#include <errno.h>
#include <resolv.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* The assembler reads the files, from the top of the checkout; host/page.mk knows that it does. */
#define WEB(file) ".incbin \"host/export/page/web/" file "\"\n"
#define EMBED(name, files)                                                                  \
    __asm__(".pushsection .rodata\n.globl " #name "\n.hidden " #name "\n" #name ":\n" files \
            ".byte 0\n.popsection");                                                        \
    extern const char(name)[] __attribute__((visibility("hidden")))

EMBED(swl_page_style, WEB("page.css"));
EMBED(swl_page_run_body, WEB("run.html"));
EMBED(swl_page_diff_body, WEB("diff.html"));
EMBED(swl_page_common_script, WEB("common.js") WEB("tables.js"));
EMBED(swl_page_diff_script, WEB("diff.js"));
EMBED(swl_page_run_script,
      WEB("rows.js") WEB("model.js") WEB("view.js") WEB("pixels.js") WEB("paint.js")
          WEB("timeline.js") WEB("inspector.js") WEB("search.js") WEB("controls.js") WEB("names.js")
              WEB("steps.js") WEB("lanes.js") WEB("lead.js") WEB("run.js"));

static int fail_system(struct swl_error *error)
{
    return swl_fail(error, SWL_ERROR_SYSTEM, "cannot hold the page's data in memory: %s",
                    strerror(errno));
}

int swl_parcel_open(struct swl_parcel *parcel, struct swl_error *error)
{
    *parcel = (struct swl_parcel){ .fd = memfd_create("swimlane-page", MFD_CLOEXEC) };
    if (parcel->fd < 0)
        return fail_system(error);
    int rc = swl_output_adopt(parcel->fd, "the page's data", true, &parcel->output, error);
    if (rc < 0)
        close(parcel->fd);
    return rc;
}

int swl_parcel_seal(struct swl_parcel *parcel)
{
    int rc = swl_output_commit(parcel->output);
    parcel->bytes = (size_t)lseek(parcel->fd, 0, SEEK_END);
    return rc;
}

void swl_parcel_close(struct swl_parcel *parcel)
{
    if (parcel->output)
        close(parcel->fd);
    swl_output_close(parcel->output);
    *parcel = (struct swl_parcel){ 0 };
}

/* Each piece is of whole groups, and leaves room for the NUL that b64_ntop() adds. */
static void print_base64(struct swl_output *output, const uint8_t *bytes, size_t length)
{
    const size_t piece = (SWL_OUTPUT_ROOM - 1) / 4 * (size_t)3;
    for (size_t done = 0; done < length; done += piece) {
        char *at = swl_output_room(output, SWL_OUTPUT_ROOM);
        output->at =
            at + b64_ntop(bytes + done, SWL_MIN(length - done, piece), at, SWL_OUTPUT_ROOM);
    }
}

static int print_parcel(struct swl_output *output, const char *id, const struct swl_parcel *parcel,
                        struct swl_error *error)
{
    void *bytes = mmap(NULL, parcel->bytes, PROT_READ, MAP_SHARED, parcel->fd, 0);
    if (bytes == MAP_FAILED)
        return fail_system(error);
    swl_output_format(output, "<script type=\"application/gzip\" id=\"%s\">", id);
    print_base64(output, bytes, parcel->bytes);
    swl_output_text(output, "</script>\n");
    munmap(bytes, parcel->bytes);
    return 0;
}

static void print_element(struct swl_output *output, const char *tag, const char *bytes)
{
    char *valid = swl_text_valid(bytes, strlen(bytes));
    char *text = swl_xml_text(valid, SIZE_MAX);
    if (text)
        swl_output_format(output, "<%s>%s</%s>\n", tag, text, tag);
    else
        swl_output_fail_memory(output);
    free(text);
    free(valid);
}

int swl_shell_print(const struct swl_shell *shell, struct swl_output *output,
                    struct swl_error *error)
{
    swl_output_text(output,
                    "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
                    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; "
                    "script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data:\">\n"
                    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
                    "<link rel=\"icon\" href=\"data:,\">\n");
    print_element(output, "title", shell->title);
    swl_output_format(output, "<style>\n%s</style>\n<body>\n", swl_page_style);
    print_element(output, "noscript", shell->lead);
    swl_output_text(output, shell->rows ? swl_page_run_body : swl_page_diff_body);
    int rc = print_parcel(output, "report-data", shell->report, error);
    if (rc < 0 || (shell->rows && (rc = print_parcel(output, "row-data", shell->rows, error)) < 0))
        return rc;
    swl_output_format(output, "<script>\n%s%s</script>\n</html>\n", swl_page_common_script,
                      shell->rows ? swl_page_run_script : swl_page_diff_script);
    return output->status;
}
