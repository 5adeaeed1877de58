/* For the few loops that every marker passes through. */
#ifndef SWL_BASE_HOT_H
#define SWL_BASE_HOT_H

#define SWL_HOT static inline __attribute__((always_inline))
#define SWL_RARELY(test) __builtin_expect(!!(test), 0)

#endif
