// Starts libwend's own threads.
#pragma once

#include <pthread.h>
#include <signal.h>

// The thread takes none of the game's signals. Returns 0, or an errno.
static inline int thread_start_masked(pthread_t *thread, void *(*run)(void *context),
                                      void *context) {
    sigset_t all, games;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &games);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &games, NULL);
    return error;
}
