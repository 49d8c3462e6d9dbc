// Prints a service's reply as JSON.
#pragma once

#include <wend/wend.h>

#include "common/base/problem.h"

// One line of standard output. Binary data becomes an array of numbers. The result comes from a
// client that keeps replies.
bool reply_print(const struct wend_result *result, struct problem *problem);
