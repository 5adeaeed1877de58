/* Copies to and from shared memory in whole, aligned words: all that a bus or a race allows. */
#ifndef SWL_TRANSPORT_WORDS_H
#define SWL_TRANSPORT_WORDS_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

static inline void swl_words_load(void *to, const void *shared, size_t bytes)
{
    for (size_t i = 0; i < bytes / 4; i++) {
        uint32_t word = __atomic_load_n((const volatile uint32_t *)shared + i, __ATOMIC_ACQUIRE);
        memcpy((char *)to + 4 * i, &word, 4);
    }
}

/*
 * For bytes that nobody is changing. A long memcpy() is a string instruction, which is no quicker
 * here, and which callgrind counts once for every byte.
 */
static inline void swl_lines_load(void *to, const void *still, size_t bytes)
{
    size_t done = 0;
    for (; done + 128 <= bytes; done += 128) {
        memcpy((char *)to + done, (const char *)still + done, 128);
        __asm__("" : "+r"(done)); /* or the loop becomes that memcpy() */
    }
    memcpy((char *)to + done, (const char *)still + done, bytes - done);
}

static inline void swl_words_store(void *shared, const void *from, size_t bytes)
{
    for (size_t i = 0; i < bytes / 4; i++) {
        uint32_t word;
        memcpy(&word, (const char *)from + 4 * i, 4);
        __atomic_store_n((volatile uint32_t *)shared + i, word, __ATOMIC_RELEASE);
    }
}

#endif
