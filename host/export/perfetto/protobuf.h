/* Protocol Buffers' wire format, written forwards. The caller has made sure of the room. */
#ifndef SWL_EXPORT_PERFETTO_PROTOBUF_H
#define SWL_EXPORT_PERFETTO_PROTOBUF_H

#include <endian.h>
#include <stdint.h>
#include <string.h>

enum swl_proto_type {
    SWL_PROTO_VARINT = 0,
    SWL_PROTO_FIXED64 = 1,
    SWL_PROTO_LENGTH = 2,
};

static inline char *swl_proto_varint(char *at, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *at++ = (char)(value | 0x80);
    *at++ = (char)value;
    return at;
}

static inline char *swl_proto_tag(char *at, unsigned field, enum swl_proto_type type)
{
    return swl_proto_varint(at, field << 3 | type);
}

static inline char *swl_proto_number(char *at, unsigned field, uint64_t value)
{
    return swl_proto_varint(swl_proto_tag(at, field, SWL_PROTO_VARINT), value);
}

static inline char *swl_proto_fixed64(char *at, unsigned field, uint64_t value)
{
    uint64_t little = htole64(value);
    return mempcpy(swl_proto_tag(at, field, SWL_PROTO_FIXED64), &little, sizeof little);
}

static inline char *swl_proto_text(char *at, unsigned field, const char *text)
{
    size_t length = strlen(text);
    return mempcpy(swl_proto_varint(swl_proto_tag(at, field, SWL_PROTO_LENGTH), length), text,
                   length);
}

/* Starts a message with one byte for its length, which most need. Returns where its body goes. */
static inline char *swl_proto_open(char *at, unsigned field)
{
    return swl_proto_tag(at, field, SWL_PROTO_LENGTH) + 1;
}

/* Ends the message that runs from `body` to `end`. Returns its end, which may have moved. */
static inline char *swl_proto_close(char *body, char *end)
{
    size_t length = (size_t)(end - body);
    if (__builtin_expect(length < 0x80, 1)) {
        body[-1] = (char)length;
        return end;
    }
    size_t more = (size_t)(63 - __builtin_clzll(length)) / 7;
    memmove(body + more, body, length);
    swl_proto_varint(body - 1, length);
    return end + more;
}

#endif
