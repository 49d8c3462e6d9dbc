// What every fuzz target defines.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Runs one input, and aborts if the code under test gets it wrong. Returns 0.
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
