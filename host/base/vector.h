/*
 * Vectors of 128 bits, and the little that the compilers' own operators cannot do with them. Wider
 * ones lose in short bursts, since Intel's cores slow down for a while when they meet them.
 */
#ifndef SWL_BASE_VECTOR_H
#define SWL_BASE_VECTOR_H

#include "base/hot.h"

#include <stdbool.h>
#include <stdint.h>

typedef uint32_t swl_u32x4 __attribute__((vector_size(16)));
typedef int32_t swl_i32x4 __attribute__((vector_size(16)));

/*
 * SWL_VECTOR marks a function that may run only if swl_has_vectors(). Of swl_pick_bytes(), each
 * byte is the one of `from` at that place, or zero for a place with its top bit set.
 */
#if defined(__x86_64__)
#include <immintrin.h>

#define SWL_VECTOR __attribute__((target("avx2")))

static inline bool swl_has_vectors(void)
{
    return __builtin_cpu_supports("avx2");
}

SWL_VECTOR SWL_HOT bool swl_any_bit(swl_u32x4 bits)
{
    return !_mm_testz_si128((__m128i)bits, (__m128i)bits);
}

SWL_VECTOR SWL_HOT swl_u32x4 swl_pick_bytes(swl_u32x4 from, swl_u32x4 places)
{
    return (swl_u32x4)_mm_shuffle_epi8((__m128i)from, (__m128i)places);
}
#elif defined(__aarch64__) && defined(__ARM_NEON)
#include <arm_neon.h>
#include <sys/auxv.h>

#define SWL_VECTOR

static inline bool swl_has_vectors(void)
{
    return getauxval(AT_HWCAP) & HWCAP_ASIMD;
}

SWL_HOT bool swl_any_bit(swl_u32x4 bits)
{
    return vmaxvq_u32((uint32x4_t)bits);
}

SWL_HOT swl_u32x4 swl_pick_bytes(swl_u32x4 from, swl_u32x4 places)
{
    return (swl_u32x4)vqtbl1q_u8((uint8x16_t)from, (uint8x16_t)places);
}
#endif

/* The words with those numbers, counting on from the first vector into the second. */
#ifdef __clang__
#define SWL_PICK_WORDS(first, second, ...) __builtin_shufflevector(first, second, __VA_ARGS__)
#else
#define SWL_PICK_WORDS(first, second, ...) \
    __builtin_shuffle(first, second, (swl_u32x4){ __VA_ARGS__ })
#endif

#endif
