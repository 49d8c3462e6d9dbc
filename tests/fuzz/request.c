// Serves the input as one frame of a new connection. Each request must get one well-formed reply.
#include <semaphore.h>
#include <zmq.h>

#include "service/ops/request.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/scratch.h"
#include "tests/support/service_fixture.h"

enum { BUDGET = 1000, MOST_SLICES = 20 };

static struct service_fixture fixture;
static struct workspace *workspace;
static struct tally tally;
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
    struct problem problem;
    fixture.options.zmq = zmq_ctx_new();
    fixture.resources.service = service_new(&fixture.options, &problem); // for `stats` to read
    workspace = workspace_new();
    require(fixture.resources.service && workspace && sem_init(&woken, 0, 0) == 0);
}

static void wake(void *context) {
    sem_post(context);
}

static void run_queued(struct desk *desk, struct request *request) {
    enum request_state state;
    while ((state = request_take_turn(desk, request)) == REQUEST_WAITING) {
        sem_wait(&woken);
        session_release_holds(desk->session);
    }
    if (state == REQUEST_BOUND)
        state = request_start(desk, request, BUDGET);
    for (int i = 0; i < MOST_SLICES && state == REQUEST_SEARCHING; i++)
        state = request_resume(desk, request, BUDGET);
    if (state == REQUEST_SEARCHING) {
        workspace_clear(desk->workspace);
        request_end(desk, request, STATUS_EXPIRED, 0);
    }
    request_release(request);
}

static void check_reply(const struct packer *packer, const struct request *request) {
    struct frame_reader reader = frame_open(packer->items, packer->count, SIZE_MAX);
    struct message reply;
    struct problem problem;
    require(!reader.is_batch && frame_next(&reader, &reply, &problem) && reader.left == 0);
    struct fields fields = fields_open(&reply.outline, &problem);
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
    struct desk desk = {&session, workspace, &replies, &tally, NULL, {0}};
    require(session_init(&session, &fixture.resources, true, wake, &woken));
    for (struct frame_reader reader = frame_open(data, size, MAX_REQUEST_VALUES); reader.left;) {
        struct message message;
        struct request request;
        struct problem problem;
        replies.count = 0;
        if (!request_read(&reader, &message, &request, &problem))
            request_refuse(&desk, &request, &problem);
        else if (request.op->kind == OP_IMMEDIATE)
            request_answer_at_once(&desk, &request, &message, &(uint64_t){0});
        else
            run_queued(&desk, &request);
        check_reply(&replies, &request);
    }
    desk_clear(&desk);
    session_free(&session);
    require(fixture.resources.worlds == 0 && fixture.resources.uploads == 0);
    ARRAY_FREE(&replies);
    return 0;
}
