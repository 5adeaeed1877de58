/* For the few loops that every marker passes through. */
#ifndef SWL_BASE_HOT_H
#define SWL_BASE_HOT_H

#ifdef __has_feature
#define SWL_HAS_FEATURE(feature) __has_feature(feature)
#else
#define SWL_HAS_FEATURE(feature) 0
#endif

/* Where constants are not folded or every access is checked, so many copies take minutes to
 * compile. */
#if !defined(__OPTIMIZE__) || defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
    SWL_HAS_FEATURE(address_sanitizer) || SWL_HAS_FEATURE(thread_sanitizer)
#define SWL_HOT static inline
#else
#define SWL_HOT static inline __attribute__((always_inline))
#endif

#define SWL_RARELY(test) __builtin_expect(!!(test), 0)

#endif
