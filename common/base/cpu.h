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

// The address of NAME_PORTABLE or of NAME_AVX2: see wend_kernels() in common/CMakeLists.txt.
#ifdef __x86_64__
#define KERNELS_FOR(name, instructions)                                                            \
    ((instructions) == INSTRUCTIONS_AVX2 ? &name##_AVX2 : &name##_PORTABLE)
#else
#define KERNELS_FOR(name, instructions) (&name##_PORTABLE)
#endif

// In a file that is compiled for each instruction set: the name of this build's kernels.
#define KERNELS(name) KERNELS_EXPANDED(name, INSTRUCTION_SET)
#define KERNELS_EXPANDED(name, set) KERNELS_JOINED(name, set)
#define KERNELS_JOINED(name, set) name##_##set
