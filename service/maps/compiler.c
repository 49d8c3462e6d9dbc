#include "service/maps/compiler.h"

#include <pthread.h>

#include "common/base/clock.h"

#define PROGRESS_INTERVAL_NS NS_PER_S
#define LONGEST_NAP_NS (10 * NS_PER_MS)

struct compiler {
    struct log *log;
    int64_t cpu_limit;
    atomic_bool is_sharing;
    atomic_int spare_threads;
    atomic_int running; // compilations, which share the CPU limit equally
};

struct paced_compilation {
    struct compiler *compiler;
    const char *name;
    const atomic_bool *abandoned;
    _Atomic int64_t next_progress; // when to log it
    _Atomic int64_t paid_until;    // when its share will have allowed the CPU time used so far
};

// One call of run_tasks().
struct tasks {
    void (*run)(void *argument, size_t index);
    void *argument;
    size_t count;
    atomic_size_t next;
};

// How much of this thread's CPU time is accounted for.
static _Thread_local int64_t thread_cpu_paid;

struct compiler *compiler_new(const struct settings *settings, struct log *log) {
    struct compiler *compiler = malloc(sizeof *compiler);
    if (compiler)
        *compiler = (struct compiler){.log = log,
                                      .cpu_limit = settings->cpu_limit,
                                      .spare_threads = (int)settings->workers - 1};
    return compiler;
}

void compiler_free(struct compiler *compiler) {
    free(compiler);
}

void compiler_begin_sharing(struct compiler *compiler) {
    compiler->is_sharing = true;
}

bool compiler_is_running(const struct compiler *compiler) {
    return compiler->running > 0;
}

static void *take_tasks(void *argument) {
    struct tasks *tasks = argument;
    for (size_t index; (index = atomic_fetch_add(&tasks->next, 1)) < tasks->count;)
        tasks->run(tasks->argument, index);
    return NULL;
}

static bool borrow_thread(struct compiler *compiler) {
    int spare = compiler->spare_threads;
    while (spare > 0 && !atomic_compare_exchange_weak(&compiler->spare_threads, &spare, spare - 1))
        continue;
    return spare > 0;
}

static void run_tasks(void *context, size_t count, void (*task)(void *argument, size_t index),
                      void *argument) {
    struct compiler *compiler = ((struct paced_compilation *)context)->compiler;
    struct tasks tasks = {task, argument, count, 0};
    pthread_t *helpers = calloc(count + 1, sizeof *helpers);
    size_t helper_count = 0;
    while (helpers && helper_count + 1 < count && borrow_thread(compiler)) {
        if (pthread_create(&helpers[helper_count], NULL, take_tasks, &tasks) != 0) {
            compiler->spare_threads++;
            break;
        }
        helper_count++;
    }
    take_tasks(&tasks);
    while (helper_count) {
        pthread_join(helpers[--helper_count], NULL);
        compiler->spare_threads++;
    }
    free(helpers);
}

// Accounts for this thread's work since its last call, and returns when it may go on.
static int64_t pay_for_work(struct paced_compilation *compilation) {
    const struct compiler *compiler = compilation->compiler;
    int64_t used = clock_ns(CLOCK_THREAD_CPUTIME_ID) - thread_cpu_paid;
    int64_t began = now_ns() - used, before = compilation->paid_until, after;
    int64_t shares = compiler->running * (compiler->is_sharing ? 2L : 1L);
    thread_cpu_paid += used;
    do
        after = MAX(before, began) + used * 100 * shares / compiler->cpu_limit;
    while (!atomic_compare_exchange_weak(&compilation->paid_until, &before, after));
    return after;
}

static bool report(void *context, double done) {
    struct paced_compilation *compilation = context;
    struct compiler *compiler = compilation->compiler;
    int64_t now = now_ns(), due = compilation->next_progress;
    if (now >= due && atomic_compare_exchange_strong(&compilation->next_progress, &due,
                                                     now + PROGRESS_INTERVAL_NS))
        log_write(compiler->log, LOG_INFO, "compiling %s: %d%%", compilation->name,
                  (int)(done * 100));
    int64_t resume = compiler->cpu_limit ? pay_for_work(compilation) : now;
    for (; now < resume && !*compilation->abandoned; now = now_ns())
        nanosleep(&(struct timespec){.tv_nsec = MIN(resume - now, LONGEST_NAP_NS)}, NULL);
    return !*compilation->abandoned;
}

bool compiler_run(struct compiler *compiler, const struct compile_input *input, const char *name,
                  const atomic_bool *abandoned, struct image *image, struct problem *problem) {
    struct paced_compilation compilation = {compiler, name, abandoned,
                                            now_ns() + PROGRESS_INTERVAL_NS, 0};
    thread_cpu_paid = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    compiler->running++;
    bool compiled =
        compile_map(input, &(struct compile_host){&compilation, run_tasks, report}, image, problem);
    compiler->running--;
    return compiled;
}
