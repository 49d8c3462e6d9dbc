// Words as sets of 64 things.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// For the innermost loops, whose constant arguments must fold away.
#define ALWAYS_INLINE static inline __attribute__((always_inline))
#define UNROLLED_FOR(...) _Pragma("GCC unroll 16") for (__VA_ARGS__)

// These two need a bit to be set.
static inline int lowest_bit(uint64_t word) {
    return __builtin_ctzll(word);
}

static inline int highest_bit(uint64_t word) {
    return 63 - __builtin_clzll(word);
}

// Plain x86-64 has no instruction for it, and there GCC's built-in is a call into libgcc. Where
// there is one, compilers recognise this.
static inline int count_bits(uint64_t word) {
    word -= word >> 1 & 0x5555555555555555U;
    word = (word & 0x3333333333333333U) + (word >> 2 & 0x3333333333333333U);
    return (int)(((word + (word >> 4)) & 0x0F0F0F0F0F0F0F0FU) * 0x0101010101010101U >> 56);
}

// GCC 12 on x86-64 miscompiles `==` and `!=` between such a bit and a variable, so compare masks.
static inline bool has_bit(uint64_t word, int bit) {
    return word >> bit & 1;
}

// Bits `first` to `last`, both included. Either may lie outside the word.
static inline uint64_t bits_between(int32_t first, int32_t last) {
    if (first > 63 || last < 0)
        return 0;
    return (first > 0 ? UINT64_MAX << first : UINT64_MAX) &
           (last < 63 ? UINT64_MAX >> (63 - last) : UINT64_MAX);
}

// The first bit of each run of set bits.
static inline uint64_t run_starts(uint64_t word) {
    return word & ~(word << 1);
}

// The lowest run of set bits.
static inline uint64_t lowest_run(uint64_t word) {
    return word & ~(word + (word & -word));
}
