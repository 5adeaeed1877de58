/* Signed steps as zigzag LEB128. The caller keeps SWL_VARINT_BYTES of slack at `at`. */
#ifndef SWL_CAPTURE_VARINT_H
#define SWL_CAPTURE_VARINT_H

#include "base/hot.h"

#include <stddef.h>
#include <stdint.h>

#define SWL_VARINT_BYTES 10

SWL_HOT uint64_t swl_zigzag(uint64_t step)
{
    return step << 1 ^ -(step >> 63);
}

/* For one that takes more than a byte. */
SWL_HOT uint8_t *swl_put_long(uint8_t *at, uint64_t zigzag)
{
    at[0] = (uint8_t)(zigzag | 0x80);
    at[1] = (uint8_t)(zigzag >>= 7);
    for (at += 2; zigzag >= 0x80; at++) {
        at[-1] |= 0x80;
        at[0] = (uint8_t)(zigzag >>= 7);
    }
    return at;
}

SWL_HOT uint8_t *swl_put_step(uint8_t *at, uint64_t step)
{
    uint64_t zigzag = swl_zigzag(step);
    if (SWL_RARELY(zigzag >= 0x80))
        return swl_put_long(at, zigzag);
    *at = (uint8_t)zigzag;
    return at + 1;
}

/* The same, for steps of one byte and of two in no order that a processor could foresee. */
SWL_HOT uint8_t *swl_put_uneven(uint8_t *at, uint64_t step)
{
    uint64_t zigzag = swl_zigzag(step);
    if (SWL_RARELY(zigzag >= 0x4000))
        return swl_put_long(at, zigzag);
    uint64_t more = (zigzag + 0x3f80) >> 14;
    at[0] = (uint8_t)(zigzag | more << 7);
    at[1] = (uint8_t)(zigzag >> 7);
    return at + 1 + more;
}

/* The same, for a step that is seldom negative. */
SWL_HOT uint8_t *swl_put_rise(uint8_t *at, uint64_t step)
{
    if (SWL_RARELY(step >= 0x40))
        return swl_put_long(at, SWL_RARELY((int64_t)step < 0) ? swl_zigzag(step) : 2 * step);
    *at = (uint8_t)(2 * step);
    return at + 1;
}

/*
 * The next byte is `skipped` after `at`. Only a number's later bytes move `at`, so in code that
 * takes known fields the rest is a constant.
 */
struct swl_bytes {
    const uint8_t *at;
    size_t skipped;
};

/* Of a number whose first byte, which has been taken, has its top bit. */
SWL_HOT uint64_t swl_get_long(struct swl_bytes *bytes, uint64_t zigzag)
{
    /* Each byte but the last has added its top bit, which the next one's less 1 takes back. */
    uint64_t byte = bytes->at++ [bytes->skipped];
    zigzag += (byte - 1) << 7;
    if (!SWL_RARELY(byte >= 0x80))
        return zigzag;
    zigzag += ((byte = bytes->at++ [bytes->skipped]) - 1) << 14;
    for (unsigned shift = 21; SWL_RARELY(byte >= 0x80) && shift < 7 * SWL_VARINT_BYTES; shift += 7)
        zigzag += ((byte = bytes->at++ [bytes->skipped]) - 1) << shift;
    return zigzag;
}

SWL_HOT uint64_t swl_unzigzag(uint64_t zigzag)
{
    return SWL_RARELY(zigzag & 1) ? ~(zigzag >> 1) : zigzag >> 1;
}

SWL_HOT uint64_t swl_take_step(struct swl_bytes *bytes)
{
#define SWL_STEPS_2(n) n, -(n)-1, (n) + 1, -(n)-2
#define SWL_STEPS_8(n) \
    SWL_STEPS_2(n), SWL_STEPS_2((n) + 2), SWL_STEPS_2((n) + 4), SWL_STEPS_2((n) + 6)
#define SWL_STEPS_32(n) \
    SWL_STEPS_8(n), SWL_STEPS_8((n) + 8), SWL_STEPS_8((n) + 16), SWL_STEPS_8((n) + 24)
    static const int64_t of_one_byte[128] = { SWL_STEPS_32(0), SWL_STEPS_32(32) };
    uint64_t first = bytes->at[bytes->skipped++];
    return SWL_RARELY(first >= 0x80) ? swl_unzigzag(swl_get_long(bytes, first))
                                     : (uint64_t)of_one_byte[first];
}

/* The same, for a step that is seldom negative. */
SWL_HOT uint64_t swl_take_rise(struct swl_bytes *bytes)
{
    uint64_t first = bytes->at[bytes->skipped++];
    uint64_t turned = first >> 1 | first << 63; /* small only if it is one byte, and not negative */
    if (!SWL_RARELY(turned >= 0x40))
        return turned;
    SWL_PIN(turned);
    first = turned << 1 | turned >> 63;
    return swl_unzigzag(first >= 0x80 ? swl_get_long(bytes, first) : first);
}

static inline uint64_t swl_get_step(const uint8_t **at)
{
    struct swl_bytes bytes = { *at, 0 };
    uint64_t step = swl_take_step(&bytes);
    *at = bytes.at + 1;
    return step;
}

#endif
