// Starts the service's threads, and sets their priority.
#pragma once

#include <pthread.h>

#include "common/base/problem.h"

// The thread blocks every signal, and so leaves them to the program. `name` is at most 15 bytes.
bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *context), void *context,
                  struct problem *problem);

// Makes the calling thread give way to searches and games, for good.
void thread_lower_priority(void);
