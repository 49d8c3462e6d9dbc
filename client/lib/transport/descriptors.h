// Keeps libzmq from running out of descriptors. Any thread may call these.
#pragma once

#include "common/base/problem.h"

// Fails unless the process can open that many. After success no other thread gets past this call
// until the release, so open them at once.
bool descriptors_claim(int count, struct problem *problem);
void descriptors_release(void);
