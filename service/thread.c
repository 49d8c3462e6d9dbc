#include "service/thread.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

bool thread_start(pthread_t *thread, const char *name, void *(*run)(void *context), void *context,
                  struct problem *problem) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(thread, NULL, run, context);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error)
        return FAIL(problem, PROBLEM_TOO_LARGE, "can't start a thread: %s", strerror(error));
    pthread_setname_np(*thread, name);
    return true;
}

void thread_lower_priority(void) {
    id_t thread = (id_t)gettid();
    setpriority(PRIO_PROCESS, thread, getpriority(PRIO_PROCESS, thread) + 10);
}
