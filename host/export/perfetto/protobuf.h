/* Protocol Buffers' wire format, written forwards. The caller has made sure of the room. */
#ifndef SWL_EXPORT_PERFETTO_PROTOBUF_H
#define SWL_EXPORT_PERFETTO_PROTOBUF_H

#include "base/hot.h"

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum swl_proto_type {
    SWL_PROTO_VARINT = 0,
    SWL_PROTO_FIXED64 = 1,
    SWL_PROTO_LENGTH = 2,
};

SWL_HOT char *swl_proto_varint(char *at, uint64_t value)
{
    for (; SWL_RARELY(value >= 0x80); value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

SWL_HOT char *swl_proto_tag(char *at, unsigned field, enum swl_proto_type type)
{
    return swl_proto_varint(at, field << 3 | type);
}

SWL_HOT char *swl_proto_number(char *at, unsigned field, uint64_t value)
{
    return swl_proto_varint(swl_proto_tag(at, field, SWL_PROTO_VARINT), value);
}

/* For a number that is seldom small. Below 2^56 it takes eight bytes, as decoders allow. */
SWL_HOT char *swl_proto_long_number(char *at, unsigned field, uint64_t value)
{
    if (SWL_RARELY(value >> 56))
        return swl_proto_number(at, field, value);
    value = (value & 0xfffffff) | (value >> 28) << 32;
    value += (value & 0x0fffc0000fffc000) * 3;
    value += value & 0x3f803f803f803f80;
    value = htole64(value | 0x80808080808080);
    return mempcpy(swl_proto_tag(at, field, SWL_PROTO_VARINT), &value, sizeof value);
}

SWL_HOT char *swl_proto_fixed64(char *at, unsigned field, uint64_t value)
{
    uint64_t little = htole64(value);
    return mempcpy(swl_proto_tag(at, field, SWL_PROTO_FIXED64), &little, sizeof little);
}

SWL_HOT char *swl_proto_text(char *at, unsigned field, const char *text)
{
    size_t length = strlen(text);
    return mempcpy(swl_proto_varint(swl_proto_tag(at, field, SWL_PROTO_LENGTH), length), text,
                   length);
}

/* Starts a message with one byte for its length, which most need. Returns where its body goes. */
SWL_HOT char *swl_proto_open(char *at, unsigned field)
{
    return swl_proto_tag(at, field, SWL_PROTO_LENGTH) + 1;
}

/* Ends a message that cannot have reached 128 bytes. */
SWL_HOT char *swl_proto_close_short(char *body, char *end)
{
    body[-1] = (char)(end - body);
    return end;
}

static __attribute__((noinline, cold, unused)) char *swl_proto_close_long(char *body, char *end)
{
    size_t length = (size_t)(end - body), more = (size_t)(63 - __builtin_clzll(length)) / 7;
    memmove(body + more, body, length);
    swl_proto_varint(body - 1, length);
    return end + more;
}

/* Ends the message that runs from `body` to `end`. Returns its end, which may have moved. */
SWL_HOT char *swl_proto_close(char *body, char *end)
{
    return SWL_RARELY(end - body >= 0x80) ? swl_proto_close_long(body, end)
                                          : swl_proto_close_short(body, end);
}

#endif
