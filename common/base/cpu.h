// Which build of the search's kernels to run. They all give the same numbers.
#pragma once

enum instruction_set { INSTRUCTIONS_PORTABLE, INSTRUCTIONS_AVX2 };

// The best that this processor has.
static inline enum instruction_set cpu_instruction_set(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
        return INSTRUCTIONS_AVX2;
#endif
    return INSTRUCTIONS_PORTABLE;
}
