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

/*
 * Before a file's functions. GCC otherwise merges the tails of a loop's steps, loads early what
 * only rare paths need, and packs sums into vectors; each costs such a loop more than it saves.
 */
/* clang-format off */
#ifdef __clang__
#define SWL_KEEP_STEPS_APART
#else
#define SWL_KEEP_STEPS_APART                                   \
    _Pragma("GCC optimize(\"no-crossjumping,no-tree-tail-merge\")") \
    _Pragma("GCC optimize(\"no-gcse,no-tree-pre,no-code-hoisting,no-tree-slp-vectorize\")")
#endif
/* clang-format on */

/* Has a variable worked out just here, into a register; no load or store moves across. */
#define SWL_PIN(variable) __asm__ volatile("" : "+r"(variable) : : "memory")

#define SWL_RARELY(test) __builtin_expect(!!(test), 0)

#endif
