#include "service/ops/slow_log.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/base/file.h"
#include "common/search/check.h"
#include "common/wire/query_file.h"
#include "service/thread.h"

enum {
    BURST = 10, // files at once, after which it is one a second. No more than this many wait
    MAX_FILES = 1000,
    ZONE_BYTES = 4096,
};

// A query that waits for its file. It outlasts its connection, and so holds nothing of a session's.
struct slow_query {
    struct list_node node;
    struct request request; // with no snapshot
    struct served_map *map;
    struct grid *grid;
    uint64_t version;
    int64_t search_ns, time_ns; // the latter by the calendar
    struct session_title client;
    char room[];
};

struct slow_log {
    const struct resources *resources;
    struct log *log;
    pthread_t thread;
    atomic_int unwritten; // queries that have been admitted

    pthread_mutex_t lock; // guards the rest
    pthread_cond_t changed;
    struct list waiting;
    int64_t paid_until_ns; // each query moves this a second further
    int64_t last_time_ns;  // of a query. No two have the same microsecond, as that names the file
    bool is_stopping;
};

// ---- The folder

// The second pattern finds what a crash has left half written.
static int is_own_file(const struct dirent *entry) {
    return fnmatch("slow-*Z" QUERY_FILE_EXTENSION, entry->d_name, 0) == 0 ||
           fnmatch("slow-*Z" QUERY_FILE_EXTENSION ".*.part", entry->d_name, 0) == 0;
}

// Deletes the oldest files, until one more of this size fits.
static void make_room(const struct settings *settings, size_t size) {
    struct dirent **entries = NULL;
    int count = scandir(settings->slow_log, &entries, is_own_file, alphasort);
    int64_t bytes = (int64_t)size;
    for (int i = count - 1; i >= 0; i--) {
        char path[PATH_MAX];
        struct stat status;
        snprintf(path, sizeof path, "%s/%s", settings->slow_log, entries[i]->d_name);
        bytes += lstat(path, &status) == 0 ? status.st_size : 0;
        if (bytes > settings->slow_log_bytes || count - i >= MAX_FILES)
            unlink(path);
        free(entries[i]);
    }
    free(entries);
}

static void name_file(const char *folder, int64_t time_ns, char path[PATH_MAX]) {
    time_t seconds = time_ns / NS_PER_S;
    struct tm calendar;
    char date[32];
    strftime(date, sizeof date, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &calendar));
    snprintf(path, PATH_MAX, "%s/slow-%s.%06dZ" QUERY_FILE_EXTENSION, folder, date,
             (int)(time_ns % NS_PER_S / NS_PER_US));
}

// ---- The thread

static void describe(const struct slow_query *slow, char note[QUERY_NOTE_SIZE]) {
    const struct request *request = &slow->request;
    msgpack_object_str place = request->world.ptr ? request->world : request->map;
    snprintf(note, QUERY_NOTE_SIZE, "%s took %.3f ms on the %s '%.*s' of %s", request->op->name,
             (double)slow->search_ns / NS_PER_MS, request->world.ptr ? "world" : "map",
             STRING_ARGUMENTS(place), slow->client.text);
    make_printable(note);
}

static struct world_label label_for(const struct slow_log *slow_log,
                                    const struct slow_query *slow) {
    struct world_label label = {.hash = map_content(slow->map->map), .version = slow->version};
    size_t row = slow->map->row;
    if (row > OTHER_MAPS_ROW)
        memcpy(label.map, catalog_stats(slow_log->resources->catalog).row_names[row],
               sizeof label.map);
    return label;
}

static void write_file(const struct slow_log *slow_log, const struct slow_query *slow,
                       const struct query *query) {
    const struct settings *settings = slow_log->resources->settings;
    struct world_label label = label_for(slow_log, slow);
    char note[QUERY_NOTE_SIZE], path[PATH_MAX];
    describe(slow, note);
    name_file(settings->slow_log, slow->time_ns, path);
    struct problem problem;
    struct packer file = {0};
    bool fits = query_file_encode(slow->grid, &label, query, note, &file, &problem) &&
                ((int64_t)file.count <= settings->slow_log_bytes ||
                 FAIL(&problem, PROBLEM_TOO_LARGE, "its %zu bytes are more than --slow-log-size",
                      file.count));
    if (fits)
        make_room(settings, file.count);
    if (fits && file_replace_privately(path, file.items, file.count, &problem))
        log_unlimited(slow_log->log, LOG_INFO, "slow query %s: %s", path, note);
    else
        log_write(slow_log->log, LOG_WARNING, "a slow query was not written: %s", problem.message);
    ARRAY_FREE(&file);
}

// A query that was refused has nothing to replay.
static void write_if_valid(const struct slow_log *slow_log, const struct slow_query *slow) {
    const struct request *request = &slow->request;
    struct problem ignored;
    msgpack_zone zone;
    msgpack_object value;
    if (!msgpack_zone_init(&zone, ZONE_BYTES))
        return;
    if (message_unpack_except(request->bytes, request->size, NULL, 0,
                              &(struct unpacker){&zone, MAX_UNPACKED_VALUES, 0}, &value,
                              &ignored)) {
        struct fields fields = fields_open(&value, &ignored);
        fields.unread = request->unread;
        struct query query;
        struct profile profile;
        if (fields_read_query(&fields, request->op, slow_log->resources, &query, &profile, &zone) &&
            query_check(&query, slow->grid->base, &ignored))
            write_file(slow_log, slow, &query);
    }
    msgpack_zone_destroy(&zone);
}

// NULL once it is stopping, and has none left.
static struct slow_query *await_query(struct slow_log *slow_log) {
    pthread_mutex_lock(&slow_log->lock);
    while (list_is_empty(&slow_log->waiting) && !slow_log->is_stopping)
        pthread_cond_wait(&slow_log->changed, &slow_log->lock);
    struct list_node *node = list_take(&slow_log->waiting);
    pthread_mutex_unlock(&slow_log->lock);
    return node ? CONTAINER_OF(node, struct slow_query, node) : NULL;
}

static void *run(void *context) {
    struct slow_log *slow_log = context;
    thread_lower_priority();
    for (struct slow_query *slow; (slow = await_query(slow_log)); slow_log->unwritten--) {
        write_if_valid(slow_log, slow);
        grid_release(slow->grid);
        served_map_release(slow->map);
        free(slow);
    }
    return NULL;
}

// ---- The workers

// Gives the query its time, or 0 if it is one too many.
static int64_t admit(struct slow_log *slow_log) {
    int64_t now = now_ns(), time_ns = 0;
    pthread_mutex_lock(&slow_log->lock);
    if (slow_log->unwritten < BURST && slow_log->paid_until_ns <= now + (BURST - 1) * NS_PER_S) {
        slow_log->unwritten++;
        slow_log->paid_until_ns = MAX(slow_log->paid_until_ns, now) + NS_PER_S;
        time_ns = MAX(clock_ns(CLOCK_REALTIME), slow_log->last_time_ns + NS_PER_US);
        slow_log->last_time_ns = time_ns;
    }
    pthread_mutex_unlock(&slow_log->lock);
    return time_ns;
}

void slow_log_add(struct slow_log *slow_log, const struct session *session,
                  const struct request *request, int64_t search_ns) {
    int64_t time_ns = request->op->run == op_grid_query ? admit(slow_log) : 0;
    if (!time_ns)
        return;
    struct slow_query *slow = malloc(sizeof *slow + request->size);
    if (!slow) {
        slow_log->unwritten--;
        return;
    }
    const struct snapshot *snapshot = request->snapshot;
    *slow = (struct slow_query){.request = *request,
                                .map = served_map_retain(snapshot->map),
                                .grid = grid_retain(world_grid(snapshot->state)),
                                .version = snapshot->version,
                                .search_ns = search_ns,
                                .time_ns = time_ns,
                                .client = session_title(session)};
    slow->request.snapshot = NULL;
    request_move(&slow->request, slow->room);
    pthread_mutex_lock(&slow_log->lock);
    list_append(&slow_log->waiting, &slow->node);
    pthread_mutex_unlock(&slow_log->lock);
    pthread_cond_signal(&slow_log->changed);
}

// ---- Opening and closing

static bool make_folder(const char *path, struct problem *problem) {
    char inside[PATH_MAX];
    snprintf(inside, sizeof inside, "%s/.", path);
    return ((mkdir(path, S_IRWXU) == 0 || errno == EEXIST) && access(inside, W_OK) == 0) ||
           FAIL(problem, PROBLEM_INVALID, "slow-log: can't write to %s: %s", path, strerror(errno));
}

struct slow_log *slow_log_new(const struct resources *resources, struct log *log,
                              struct problem *problem) {
    if (!make_folder(resources->settings->slow_log, problem))
        return NULL;
    struct slow_log *slow_log = malloc(sizeof *slow_log);
    if (!slow_log) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    *slow_log = (struct slow_log){.resources = resources,
                                  .log = log,
                                  .lock = PTHREAD_MUTEX_INITIALIZER,
                                  .changed = PTHREAD_COND_INITIALIZER};
    list_init(&slow_log->waiting);
    if (thread_start(&slow_log->thread, "wend-slow-log", run, slow_log, problem))
        return slow_log;
    free(slow_log);
    return NULL;
}

void slow_log_free(struct slow_log *slow_log) {
    if (!slow_log)
        return;
    pthread_mutex_lock(&slow_log->lock);
    slow_log->is_stopping = true;
    pthread_mutex_unlock(&slow_log->lock);
    pthread_cond_signal(&slow_log->changed);
    pthread_join(slow_log->thread, NULL);
    pthread_cond_destroy(&slow_log->changed);
    pthread_mutex_destroy(&slow_log->lock);
    free(slow_log);
}
