// Vectors for the search's kernels: as wide as AVX2's in a file that is compiled for it, and else
// 16 bytes, which compilers turn into SSE2 or NEON. Every operation is exact, so both give the same
// numbers. Comparing two vectors gives a mask: -1 in the lanes where it holds, and else 0.
#pragma once

#include "common/base/array.h"
#include "common/base/bits.h"

#ifdef __AVX2__
#include <immintrin.h>
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

// Pointers to these may alias arrays of their lanes' type, at any alignment.
typedef int32_t ints __attribute__((vector_size(VECTOR_BYTES), aligned(4), may_alias));
typedef uint16_t shorts __attribute__((vector_size(VECTOR_BYTES), aligned(2), may_alias));
typedef uint64_t words __attribute__((vector_size(VECTOR_BYTES), aligned(8), may_alias));

enum { INT_LANES = VECTOR_BYTES / 4, SHORT_LANES = VECTOR_BYTES / 2, SHORT_TABLE_LENGTH = 8 };
enum { WORD_LANES = VECTOR_BYTES / 8 };

typedef uint16_t shorts_table __attribute__((vector_size(2 * SHORT_TABLE_LENGTH)));

ALWAYS_INLINE ints ints_of(int32_t value) {
    return (ints){0} + value;
}

ALWAYS_INLINE shorts shorts_of(uint16_t value) {
    return (shorts){0} + value;
}

ALWAYS_INLINE ints ints_add(ints a, ints b) {
    return a + b;
}

ALWAYS_INLINE ints ints_select(ints mask, ints yes, ints no) {
    return (mask & yes) | (~mask & no);
}

#ifdef __AVX2__

#define WORD_LANE_NUMBERS ((words){0, 1, 2, 3})
#define INT_LANE_NUMBERS ((ints){0, 1, 2, 3, 4, 5, 6, 7})
#define INT_LANE_BITS ((ints){1, 2, 4, 8, 16, 32, 64, 128})
#define SHORT_LANE_BITS                                                                            \
    ((shorts){1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048, 4096, 8192, 16384, 32768})

ALWAYS_INLINE ints ints_min(ints a, ints b) {
    return (ints)_mm256_min_epi32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE ints ints_max(ints a, ints b) {
    return (ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE ints ints_abs(ints a) {
    return (ints)_mm256_abs_epi32((__m256i)a);
}

ALWAYS_INLINE ints ints_times_sign(ints a, ints signs) {
    return (ints)_mm256_sign_epi32((__m256i)a, (__m256i)signs);
}

ALWAYS_INLINE ints ints_look_up(ints table, const uint8_t *indices) {
    __m256i wide = _mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)indices));
    return (ints)_mm256_permutevar8x32_epi32((__m256i)table, wide);
}

ALWAYS_INLINE bool ints_any(ints a) {
    return !_mm256_testz_si256((__m256i)a, (__m256i)a);
}

ALWAYS_INLINE unsigned ints_to_bits(ints mask) {
    return (unsigned)_mm256_movemask_ps((__m256)mask);
}

ALWAYS_INLINE int32_t ints_least(ints a) {
    a = ints_min(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
    a = ints_min(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return ints_min(a, __builtin_shufflevector(a, a, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

ALWAYS_INLINE int32_t ints_greatest(ints a) {
    a = ints_max(a, __builtin_shufflevector(a, a, 4, 5, 6, 7, 0, 1, 2, 3));
    a = ints_max(a, __builtin_shufflevector(a, a, 2, 3, 0, 1, 6, 7, 4, 5));
    return ints_max(a, __builtin_shufflevector(a, a, 1, 0, 3, 2, 5, 4, 7, 6))[0];
}

ALWAYS_INLINE ints ints_before(ints previous, ints a) {
    __m256i middle = _mm256_permute2x128_si256((__m256i)previous, (__m256i)a, 0x21);
    return (ints)_mm256_alignr_epi8((__m256i)a, middle, 12);
}

ALWAYS_INLINE ints ints_after(ints a, ints next) {
    __m256i middle = _mm256_permute2x128_si256((__m256i)a, (__m256i)next, 0x21);
    return (ints)_mm256_alignr_epi8(middle, (__m256i)a, 4);
}

ALWAYS_INLINE ints ints_widen(const uint16_t *lanes) {
    return (ints)_mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)lanes));
}

ALWAYS_INLINE ints ints_gather_fours(const int32_t *first, size_t stride) {
    return (ints)_mm256_loadu2_m128i((const __m128i *)(first + stride), (const __m128i *)first);
}

ALWAYS_INLINE void ints_transpose_fours(ints a[4]) {
    __m256i low_01 = _mm256_unpacklo_epi32((__m256i)a[0], (__m256i)a[1]);
    __m256i high_01 = _mm256_unpackhi_epi32((__m256i)a[0], (__m256i)a[1]);
    __m256i low_23 = _mm256_unpacklo_epi32((__m256i)a[2], (__m256i)a[3]);
    __m256i high_23 = _mm256_unpackhi_epi32((__m256i)a[2], (__m256i)a[3]);
    a[0] = (ints)_mm256_unpacklo_epi64(low_01, low_23);
    a[1] = (ints)_mm256_unpackhi_epi64(low_01, low_23);
    a[2] = (ints)_mm256_unpacklo_epi64(high_01, high_23);
    a[3] = (ints)_mm256_unpackhi_epi64(high_01, high_23);
}

ALWAYS_INLINE shorts shorts_min(shorts a, shorts b) {
    return (shorts)_mm256_min_epu16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE shorts shorts_add(shorts a, shorts b) {
    return (shorts)_mm256_adds_epu16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE uint16_t shorts_least(shorts a) {
    __m128i halves =
        _mm_min_epu16(_mm256_castsi256_si128((__m256i)a), _mm256_extracti128_si256((__m256i)a, 1));
    return (uint16_t)_mm_cvtsi128_si32(_mm_minpos_epu16(halves));
}

ALWAYS_INLINE shorts shorts_before(shorts previous, shorts a) {
    __m256i middle = _mm256_permute2x128_si256((__m256i)previous, (__m256i)a, 0x21);
    return (shorts)_mm256_alignr_epi8((__m256i)a, middle, 14);
}

ALWAYS_INLINE shorts shorts_after(shorts a, shorts next) {
    __m256i middle = _mm256_permute2x128_si256((__m256i)a, (__m256i)next, 0x21);
    return (shorts)_mm256_alignr_epi8(middle, (__m256i)a, 2);
}

ALWAYS_INLINE shorts shorts_widen(const uint8_t *lanes) {
    return (shorts)_mm256_cvtepu8_epi16(_mm_loadu_si128((const __m128i *)lanes));
}

ALWAYS_INLINE shorts shorts_look_up(shorts_table table, shorts indices) {
    shorts byte_pairs = indices % SHORT_TABLE_LENGTH * 0x0202 + 0x0100;
    return (shorts)_mm256_shuffle_epi8(_mm256_broadcastsi128_si256((__m128i)table),
                                       (__m256i)byte_pairs);
}

ALWAYS_INLINE shorts shorts_narrow(ints first, ints second) {
    __m256i mixed = _mm256_packus_epi32((__m256i)first, (__m256i)second);
    return (shorts)_mm256_permute4x64_epi64(mixed, 0xD8);
}

ALWAYS_INLINE void shorts_interleave(shorts a, shorts b, shorts mixed[2]) {
    mixed[0] = (shorts)_mm256_unpacklo_epi16((__m256i)a, (__m256i)b);
    mixed[1] = (shorts)_mm256_unpackhi_epi16((__m256i)a, (__m256i)b);
}

ALWAYS_INLINE unsigned words_to_bits(words mask) {
    return (unsigned)_mm256_movemask_pd((__m256d)mask);
}

#else

#define WORD_LANE_NUMBERS ((words){0, 1})
#define INT_LANE_NUMBERS ((ints){0, 1, 2, 3})
#define INT_LANE_BITS ((ints){1, 2, 4, 8})
#define SHORT_LANE_BITS ((shorts){1, 2, 4, 8, 16, 32, 64, 128})

ALWAYS_INLINE ints ints_min(ints a, ints b) {
    return ints_select(a < b, a, b);
}

ALWAYS_INLINE ints ints_max(ints a, ints b) {
    return ints_select(a > b, a, b);
}

ALWAYS_INLINE ints ints_abs(ints a) {
    return (a ^ a >> 31) - (a >> 31);
}

// Each sign is 1 or -1.
ALWAYS_INLINE ints ints_times_sign(ints a, ints signs) {
    return (a ^ signs >> 31) - (signs >> 31);
}

// The lanes of `table` that some bytes name, modulo the number of lanes.
ALWAYS_INLINE ints ints_look_up(ints table, const uint8_t *indices) {
    return (ints){table[indices[0] % 4], table[indices[1] % 4], table[indices[2] % 4],
                  table[indices[3] % 4]};
}

// Whether any lane is not 0.
ALWAYS_INLINE bool ints_any(ints a) {
    a |= __builtin_shufflevector(a, a, 2, 3, 0, 1);
    return a[0] | a[1];
}

// A bit for each lane of a mask.
ALWAYS_INLINE unsigned ints_to_bits(ints mask) {
    ints bits = mask & INT_LANE_BITS;
    bits |= __builtin_shufflevector(bits, bits, 2, 3, 0, 1);
    return (unsigned)(bits[0] | bits[1]);
}

ALWAYS_INLINE int32_t ints_least(ints a) {
    a = ints_min(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
    return MIN(a[0], a[1]);
}

ALWAYS_INLINE int32_t ints_greatest(ints a) {
    a = ints_max(a, __builtin_shufflevector(a, a, 2, 3, 0, 1));
    return MAX(a[0], a[1]);
}

// In a row of vectors, the lanes one place before those of `a`, and one place after them.
ALWAYS_INLINE ints ints_before(ints previous, ints a) {
    return __builtin_shufflevector(previous, (ints){0}, 3, 4, 5, 6) |
           __builtin_shufflevector((ints){0}, a, 3, 4, 5, 6);
}

ALWAYS_INLINE ints ints_after(ints a, ints next) {
    return __builtin_shufflevector(a, (ints){0}, 1, 2, 3, 4) |
           __builtin_shufflevector((ints){0}, next, 1, 2, 3, 4);
}

ALWAYS_INLINE ints ints_widen(const uint16_t *lanes) {
    typedef uint16_t half __attribute__((vector_size(VECTOR_BYTES / 2), aligned(2), may_alias));
    return __builtin_convertvector(*(const half *)lanes, ints);
}

// Loads each group of four lanes from `stride` numbers past the group before.
ALWAYS_INLINE ints ints_gather_fours(const int32_t *first, size_t stride) {
    (void)stride;
    return *(const ints *)first;
}

// Transposes each 4x4 square that four vectors make.
ALWAYS_INLINE void ints_transpose_fours(ints a[4]) {
    ints low_01 = __builtin_shufflevector(a[0], a[1], 0, 4, 1, 5);
    ints high_01 = __builtin_shufflevector(a[0], a[1], 2, 6, 3, 7);
    ints low_23 = __builtin_shufflevector(a[2], a[3], 0, 4, 1, 5);
    ints high_23 = __builtin_shufflevector(a[2], a[3], 2, 6, 3, 7);
    a[0] = __builtin_shufflevector(low_01, low_23, 0, 1, 4, 5);
    a[1] = __builtin_shufflevector(low_01, low_23, 2, 3, 6, 7);
    a[2] = __builtin_shufflevector(high_01, high_23, 0, 1, 4, 5);
    a[3] = __builtin_shufflevector(high_01, high_23, 2, 3, 6, 7);
}

ALWAYS_INLINE shorts shorts_min(shorts a, shorts b) {
    shorts is_less = (shorts)(a < b);
    return (is_less & a) | (~is_less & b);
}

// Stops at UINT16_MAX.
ALWAYS_INLINE shorts shorts_add(shorts a, shorts b) {
    return (a + b) | (shorts)(a + b < a);
}

ALWAYS_INLINE uint16_t shorts_least(shorts a) {
    a = shorts_min(a, (shorts)__builtin_shufflevector((ints)a, (ints)a, 2, 3, 0, 1));
    a = shorts_min(a, (shorts)__builtin_shufflevector((ints)a, (ints)a, 1, 0, 3, 2));
    return MIN(a[0], a[1]);
}

ALWAYS_INLINE shorts shorts_before(shorts previous, shorts a) {
    return __builtin_shufflevector(previous, (shorts){0}, 7, 8, 9, 10, 11, 12, 13, 14) |
           __builtin_shufflevector((shorts){0}, a, 7, 8, 9, 10, 11, 12, 13, 14);
}

ALWAYS_INLINE shorts shorts_after(shorts a, shorts next) {
    return __builtin_shufflevector(a, (shorts){0}, 1, 2, 3, 4, 5, 6, 7, 8) |
           __builtin_shufflevector((shorts){0}, next, 1, 2, 3, 4, 5, 6, 7, 8);
}

ALWAYS_INLINE shorts shorts_widen(const uint8_t *lanes) {
    typedef uint8_t half __attribute__((vector_size(VECTOR_BYTES / 2), aligned(1), may_alias));
    return __builtin_convertvector(*(const half *)lanes, shorts);
}

// The entries that the lanes name, modulo the table's length.
ALWAYS_INLINE shorts shorts_look_up(shorts_table table, shorts indices) {
    shorts entries = {0};
    UNROLLED_FOR(int i = 0; i < SHORT_TABLE_LENGTH; i++)
        entries |= (shorts)(indices % SHORT_TABLE_LENGTH == (uint16_t)i) & table[i];
    return entries;
}

// The lanes of both, which are from 0 to UINT16_MAX.
ALWAYS_INLINE shorts shorts_narrow(ints first, ints second) {
    return __builtin_convertvector(__builtin_shufflevector(first, second, 0, 1, 2, 3, 4, 5, 6, 7),
                                   shorts);
}

// In each group of eight lanes, takes them from `a` and `b` in turn.
ALWAYS_INLINE void shorts_interleave(shorts a, shorts b, shorts mixed[2]) {
    mixed[0] = __builtin_shufflevector(a, b, 0, 8, 1, 9, 2, 10, 3, 11);
    mixed[1] = __builtin_shufflevector(a, b, 4, 12, 5, 13, 6, 14, 7, 15);
}

ALWAYS_INLINE unsigned words_to_bits(words mask) {
    return (unsigned)((mask[0] & 1) | (mask[1] & 2));
}

#endif

// The mask with the lowest bits of `bits` as its lanes.
ALWAYS_INLINE ints ints_from_bits(unsigned bits) {
    return (ints_of((int32_t)bits) & INT_LANE_BITS) == INT_LANE_BITS;
}

ALWAYS_INLINE shorts shorts_from_bits(unsigned bits) {
    return (shorts)((shorts_of((uint16_t)bits) & SHORT_LANE_BITS) == SHORT_LANE_BITS);
}
