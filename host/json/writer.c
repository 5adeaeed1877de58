#include "json/writer.h"

static int put_bytes(const char *bytes, size_t length, void *output)
{
    swl_output_bytes(output, bytes, length);
    return 0;
}

void swl_json_print(struct swl_output *output, json_t *value, enum swl_json_style style)
{
    if (!value || json_dump_callback(value, put_bytes, output, style) < 0)
        swl_output_fail_memory(output);
    json_decref(value);
}

char *swl_json_quote(const char *text)
{
    return swl_json_format(swl_json_bytes(text), SWL_JSON_LINE);
}

void swl_output_json_text(struct swl_output *output, const char *text)
{
    swl_json_print(output, swl_json_bytes(text), SWL_JSON_LINE);
}

static void end_list(struct swl_document *document)
{
    if (document->in_list)
        swl_output_text(document->output, document->has_rows ? "\n  ]" : "]");
    document->in_list = document->has_rows = false;
}

static void put_key(struct swl_document *document, const char *key)
{
    end_list(document);
    swl_output_format(document->output, "%c\n  \"%s\": ", document->has_members ? ',' : '{', key);
    document->has_members = true;
}

void swl_document_member(struct swl_document *document, const char *key, json_t *value)
{
    put_key(document, key);
    swl_json_print(document->output, value, SWL_JSON_LINE);
}

void swl_document_list(struct swl_document *document, const char *key)
{
    put_key(document, key);
    swl_output_text(document->output, "[");
    document->in_list = true;
}

void swl_document_row(struct swl_document *document, json_t *row)
{
    swl_output_text(document->output, document->has_rows ? ",\n    " : "\n    ");
    swl_json_print(document->output, row, SWL_JSON_LINE);
    document->has_rows = true;
}

void swl_document_end(struct swl_document *document)
{
    end_list(document);
    swl_output_text(document->output, "\n}\n");
}
