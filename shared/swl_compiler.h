/* What the collector asks of a compiler and a target. */
#ifndef SWL_COMPILER_H
#define SWL_COMPILER_H

#if (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) || \
    defined(__BIG_ENDIAN__) || defined(__ARM_BIG_ENDIAN)
#error "Swimlane's region is little-endian and this target is big-endian; build for its other mode"
#endif

#if defined(__INT_MAX__) && __INT_MAX__ < 0x7fffffff
#error "Swimlane's names and tags need a 32-bit int, and this target has a 16-bit int"
#endif

#ifdef __cplusplus
#define SWL_STATIC_ASSERT(test) static_assert(test, #test)
#else
#define SWL_STATIC_ASSERT(test) _Static_assert(test, #test)
#endif

/* These two enclose C, which a C++ program may include with its own warnings on. */
#if defined(__cplusplus) && defined(__GNUC__) && !defined(__CUDACC__)
#define SWL_C_BEGIN                                                                       \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wold-style-cast\"") \
        _Pragma("GCC diagnostic ignored \"-Wzero-as-null-pointer-constant\"")
#define SWL_C_END _Pragma("GCC diagnostic pop")
#else
#define SWL_C_BEGIN
#define SWL_C_END
#endif

/* On every function, so that -finstrument-functions never enters the collector from within it. */
#if defined(__GNUC__) && !defined(__CUDACC__)
#define SWL_UNTRACED __attribute__((no_instrument_function))
#else
#define SWL_UNTRACED
#endif

/* On a struct of two words, which an unoptimised build for these cores else copies by memcpy. */
#if defined(__ARM_ARCH_6M__) || defined(__ARM_ARCH_8M_BASE__)
#define SWL_PAIR __attribute__((aligned(8)))
#else
#define SWL_PAIR
#endif

#ifdef __CUDACC__
#define SWL_SHARED_INLINE static inline __host__ __device__
#else
#define SWL_SHARED_INLINE static inline SWL_UNTRACED
#endif

#endif
