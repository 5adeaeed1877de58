/* Signed steps as zigzag LEB128. The caller keeps SWL_VARINT_BYTES of slack at `at`. */
#ifndef SWL_CAPTURE_VARINT_H
#define SWL_CAPTURE_VARINT_H

#include "base/hot.h"

#include <stdint.h>

#define SWL_VARINT_BYTES 10

SWL_HOT uint8_t *swl_put_zigzag(uint8_t *at, uint64_t zigzag)
{
    if (SWL_RARELY(zigzag >= 0x80)) {
        do
            *at++ = (uint8_t)(zigzag | 0x80);
        while (SWL_RARELY((zigzag >>= 7) >= 0x80));
    }
    *at++ = (uint8_t)zigzag;
    return at;
}

SWL_HOT uint8_t *swl_put_step(uint8_t *at, uint64_t step)
{
    return swl_put_zigzag(at, step << 1 ^ -(step >> 63));
}

/* The same, for a step that is seldom negative. */
SWL_HOT uint8_t *swl_put_rise(uint8_t *at, uint64_t step)
{
    if (SWL_RARELY(step >= 0x40))
        return swl_put_step(at, step);
    *at = (uint8_t)(2 * step);
    return at + 1;
}

SWL_HOT uint64_t swl_get_step(const uint8_t **at)
{
#define SWL_STEPS_2(n) n, -(n)-1, (n) + 1, -(n)-2
#define SWL_STEPS_8(n) \
    SWL_STEPS_2(n), SWL_STEPS_2((n) + 2), SWL_STEPS_2((n) + 4), SWL_STEPS_2((n) + 6)
#define SWL_STEPS_32(n) \
    SWL_STEPS_8(n), SWL_STEPS_8((n) + 8), SWL_STEPS_8((n) + 16), SWL_STEPS_8((n) + 24)
    static const int8_t of_one_byte[128] = { SWL_STEPS_32(0), SWL_STEPS_32(32) };
    uint64_t zigzag = *(*at)++;
    if (!SWL_RARELY(zigzag >= 0x80))
        return (uint64_t)of_one_byte[zigzag];
    /* Each byte but the last has added its top bit, which the next one's less 1 takes back. */
    uint64_t byte = *(*at)++;
    zigzag += (byte - 1) << 7;
    for (unsigned shift = 14; SWL_RARELY(byte >= 0x80) && shift < 7 * SWL_VARINT_BYTES; shift += 7)
        zigzag += ((byte = *(*at)++) - 1) << shift;
    return zigzag >> 1 ^ -(zigzag & 1);
}

#endif
