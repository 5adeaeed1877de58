#include "record/geometry.h"

#include "base/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static int check_size(const struct swl_transport *transport, uint64_t bytes,
                      struct swl_error *error)
{
    if (bytes <= transport->bytes)
        return 0;
    return swl_fail(error, SWL_ERROR_FORMAT,
                    "%s: too short: the region needs %" PRIu64 " bytes but the %s has %" PRIu64
                    "; enlarge it, use fewer lanes or smaller rings, or correct offset=",
                    transport->name, bytes, transport->is_file ? "file" : "memory",
                    transport->bytes);
}

static int plan(const struct swl_transport *transport, const struct swl_layout *layout, int code,
                struct swl_region_header *header, struct swl_error *error)
{
    if (swl_layout_plan(layout, header))
        return 0;
    return swl_fail(
        error, code,
        "%s: a region of %u lanes with rings of %u bytes, blocks of %u, lines of %u and "
        "%u name tables of %u is beyond the limits: 1 to %u lanes; powers of two for "
        "rings (%u to 1G), blocks (%u to a quarter of the ring) and lines (%u to %u); "
        "at most %u tables of 32M",
        transport->name, layout->lanes, layout->ring_bytes, header->block_bytes, header->line_bytes,
        header->table_count, layout->table_bytes, SWL_MAX_LANES, SWL_MIN_RING_BYTES,
        SWL_MIN_BLOCK_BYTES, SWL_MIN_LINE_BYTES, SWL_MAX_LINE_BYTES, SWL_MAX_TABLES);
}

int swl_geometry_plan(const struct swl_transport *transport, const struct swl_layout *layout,
                      struct swl_region_header *header, struct swl_error *error)
{
    int rc = plan(transport, layout, SWL_ERROR_ARGUMENT, header, error);
    return rc < 0 ? rc : check_size(transport, swl_region_bytes(header), error);
}

static struct swl_layout layout_of(const struct swl_region_header *header)
{
    return (struct swl_layout){ header->lane_count, header->ring_bytes,  header->block_bytes,
                                header->line_bytes, header->table_count, header->table_bytes };
}

bool swl_geometry_is_sound(const struct swl_region_header *header)
{
    struct swl_layout layout = layout_of(header);
    struct swl_region_header planned;
    bool within = swl_layout_plan(&layout, &planned);
    planned.required_features = header->required_features;
    planned.optional_features = header->optional_features;
    return within && !memcmp(&planned, header, sizeof planned);
}

static int validate(const struct swl_transport *transport, const struct swl_region_header *header,
                    struct swl_error *error)
{
    if (header->abi_version != SWL_ABI_VERSION)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: the region has ABI version %u and this runner knows version %u; use "
                        "a runner at least as new as the firmware's collector",
                        transport->name, header->abi_version, SWL_ABI_VERSION);
    if (header->required_features & ~SWL_FEATURES)
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: the region needs features (0x%x) that this runner lacks; upgrade it",
                        transport->name, header->required_features & ~SWL_FEATURES);
    struct swl_layout layout = layout_of(header);
    struct swl_region_header planned;
    int rc = plan(transport, &layout, SWL_ERROR_LIMIT, &planned, error);
    if (rc < 0)
        return rc;
    if (!swl_geometry_is_sound(header))
        return swl_fail(error, SWL_ERROR_FORMAT,
                        "%s: the region's header is corrupt: its offsets do not follow from its "
                        "sizes; restart the producer on cleared memory",
                        transport->name);
    return check_size(transport, swl_region_bytes(header), error);
}

static enum swl_region_look describe_foreign(const struct swl_transport *transport,
                                             const struct swl_region_header *header,
                                             struct swl_error *why)
{
    const unsigned char *bytes = (const unsigned char *)header;
    char hex[3 * 8 + 1], text[8 + 1] = { 0 };
    for (size_t i = 0; i < 8; i++) {
        snprintf(hex + 3 * i, 4, "%02x ", bytes[i]);
        text[i] = isprint(bytes[i]) ? (char)bytes[i] : '.';
    }
    swl_error_set(why, SWL_ERROR_FORMAT,
                  "%s: no Swimlane region: found %s(\"%s\") where the magic \"SWLN\" should be; "
                  "%s",
                  transport->name, hex, text,
                  !memcmp(bytes, "\177ELF", 4)
                      ? "a core dump needs no recording: name it to `status`, `summary` or `export`"
                      : "check the path and offset= (over gdb:, address=), or name a memory dump "
                        "to `status` or `summary`");
    return SWL_LOOKS_FOREIGN;
}

static enum swl_region_look found(const struct swl_transport *transport, enum swl_region_look look,
                                  const char *what, struct swl_error *why)
{
    swl_error_set(why, SWL_ERROR_FORMAT, "%s: %s", transport->name, what);
    return look;
}

/* A header without its magic is one that is being written. */
static bool is_blank(const struct swl_region_header *header)
{
    static const struct swl_region_header zeros;
    return !header->magic &&
           (header->abi_version == SWL_ABI_VERSION || !memcmp(header, &zeros, sizeof zeros));
}

enum swl_region_look swl_geometry_read(struct swl_transport *transport,
                                       struct swl_region_header *header, struct swl_error *why)
{
    uint32_t magic;
    if (!transport->bytes)
        return found(transport, SWL_LOOKS_BLANK,
                     "the file is missing or empty; start the producer, or add lanes= and ring= "
                     "to have it made",
                     why);
    if (check_size(transport, sizeof *header, why) < 0)
        return SWL_LOOKS_UNUSABLE;
    /* The magic before the rest. Pairs with the release in swl_region_format(). */
    if (transport->read(transport, 0, &magic, sizeof magic) < 0 ||
        transport->read(transport, 0, header, sizeof *header) < 0)
        return found(transport, SWL_LOOKS_DEAD,
                     transport->failure[0]
                         ? transport->failure
                         : "the memory cannot be read: it was truncated, or the device is gone",
                     why);
    if (magic != header->magic || is_blank(header))
        return found(transport, SWL_LOOKS_BLANK,
                     "found only zeros where a region should start; start the producer, or check "
                     "offset= (over gdb:, address=)",
                     why);
    if (magic == UINT32_MAX)
        return found(
            transport, SWL_LOOKS_DEAD,
            "found all ones, as a device reads that is off or gone; check it, and offset=", why);
    if (magic != SWL_REGION_MAGIC)
        return describe_foreign(transport, header, why);
    return validate(transport, header, why) < 0 ? SWL_LOOKS_UNUSABLE : SWL_LOOKS_VALID;
}

int swl_geometry_format(struct swl_transport *transport, const struct swl_region_header *header)
{
    static const uint32_t zeros[4096];
    for (uint32_t at = 0; at < header->tables_offset; at += sizeof zeros)
        if (transport->write(transport, at, zeros,
                             SWL_MIN(sizeof zeros, header->tables_offset - at)) < 0)
            return -1;
    /* The magic last. Pairs with the acquire in swl_region_visit(). */
    if (transport->write(transport, 4, &header->abi_version, sizeof *header - 4) < 0)
        return -1;
    return transport->write(transport, 0, &header->magic, 4);
}
