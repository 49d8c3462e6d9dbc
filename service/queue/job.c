#include "service/queue/job.h"

#include <assert.h>

enum { BYTES_FREED_PER_WORK = 4096 };

// A frame may pin far more memory than its size, so only a large one is worth sharing.
enum { LEAST_SHARED_BYTES = 1 << 16 };

struct job *job_new(const struct request *request, struct request_frame *frame,
                    struct destination destination, int64_t now) {
    bool is_most_of_a_large_frame =
        request->size >= LEAST_SHARED_BYTES && request->size > frame->size / 2;
    struct job *job = malloc(sizeof *job + (is_most_of_a_large_frame ? 0 : request->size));
    if (!job)
        return NULL;
    bool expires =
        request->deadline_ms != NO_DEADLINE && request->deadline_ms < NEVER_NS / 2 / NS_PER_MS;
    *job = (struct job){.request = *request,
                        .destination = destination,
                        .arrived_ns = now,
                        .deadline_ns = expires ? now + request->deadline_ms * NS_PER_MS : NEVER_NS,
                        .bytes = sizeof *job + request->size};
    if (!is_most_of_a_large_frame) {
        request_move(&job->request, job->room);
        return job;
    }
    job->bytes = sizeof *job + frame->size;
    job->frame = request_frame_retain(frame);
    return job;
}

static bool return_workspace(void *item, int64_t *budget) {
    struct workspace *workspace = item;
    *budget -= (int64_t)(workspace->counted_bytes / BYTES_FREED_PER_WORK);
    workspace_pool_put(workspace, now_ns());
    return true;
}

void job_release(struct job *job, struct session *session) {
    if (job->workspace) {
        workspace_clear(job->workspace);
        garbage_add(&session->garbage, job->workspace, return_workspace);
        job->workspace = NULL;
    }
    request_release(&job->request);
}

void job_free(struct job *job) {
    assert(!job->workspace && !job->request.snapshot && !job->request.continuation);
    request_frame_release(job->frame);
    free(job);
}
