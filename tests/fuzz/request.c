// Serves the input as one frame of a new connection. Each request must get one well-formed reply.
#include <semaphore.h>

#include "service/ops/request.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"
#include "tests/support/service_fixture.h"

// Small, so that small inputs are read and applied in slices too.
enum { WALK_BUDGET = 5, COMMAND_BUDGET = 1, BUDGET = 1000, MOST_SLICES = 20 };

static struct service_fixture fixture;
static struct workspace *workspace;
static struct counters counters;
static sem_t woken;

static void require(bool holds) {
    if (!holds)
        abort();
}

static void set_up(void) {
    const char *map = scratch_print("m.map", "......\n.@@r..\n==..~.\n....@@\n....@.\n");
    service_fixture_open(&fixture,
                         (const char *const[]){"maps", map, "workers", "1", "profile-memory", "16M",
                                               "connection-upload-memory", "16M",
                                               "connection-world-memory", "1M", NULL});
    workspace = workspace_pool_take(fixture.resources.workspaces);
    require(workspace && sem_init(&woken, 0, 0) == 0);
}

static void wake(void *context) {
    sem_post(context);
}

static void run_queued(struct worker_context *context, struct request *request) {
    enum request_state state;
    while ((state = request_run_in_order(context, request, COMMAND_BUDGET)) == REQUEST_WAITING ||
           state == REQUEST_PAUSED) {
        if (state == REQUEST_WAITING)
            sem_wait(&woken);
        session_release_holds(context->session);
    }
    if (state == REQUEST_BOUND)
        state = request_begin(context, request, BUDGET);
    for (int i = 0; i < MOST_SLICES && state == REQUEST_SEARCHING; i++)
        state = request_resume(context, request, BUDGET);
    if (state == REQUEST_SEARCHING) {
        workspace_clear(context->workspace);
        request_end(context, request, STATUS_EXPIRED, 0);
    }
    request_release(request);
}

static void check_reply(const struct packer *packer, const struct request *request) {
    struct frame_reader reader = frame_open(packer->items, packer->count, SIZE_MAX);
    struct message reply;
    struct problem problem;
    require(!reader.is_batch && frame_next(&reader, &reply, &problem) && reader.left == 0);
    struct fields fields = fields_open(&reply.shallow, &problem);
    uint64_t id = 0;
    int status;
    require(field_unsigned(&fields, "id", OPTIONAL, &id) == request->has_id && id == request->id);
    require(field_choice(&fields, "status", REQUIRED, STATUS_NAMES, STATUS_COUNT, &status));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!workspace)
        set_up();
    struct session session;
    struct packer replies = {0};
    struct worker_context context = {&session, workspace, &replies, &counters, NULL, {0}};
    require(session_init(&session, &fixture.resources, true, wake, &woken));
    for (struct frame_reader reader = frame_open(data, size, MAX_REQUEST_VALUES); reader.left;) {
        struct message message;
        struct request request;
        struct problem problem;
        replies.count = 0;
        enum progress progress = PROGRESS_PAUSED;
        while (progress == PROGRESS_PAUSED)
            progress = frame_next_within(&reader, &message, &(int64_t){WALK_BUDGET}, &problem);
        if (!request_read(&message, progress == PROGRESS_DONE, &request, &problem))
            request_refuse(&context, &request, &problem);
        else if (request.op->kind == OP_IMMEDIATE)
            request_answer_at_once(&context, &request, &message, &(uint64_t){0});
        else
            run_queued(&context, &request);
        check_reply(&replies, &request);
    }
    worker_context_clear(&context);
    session_free(&session);
    require(fixture.resources.worlds == 0 && fixture.resources.uploads == 0);
    ARRAY_FREE(&replies);
    return 0;
}
