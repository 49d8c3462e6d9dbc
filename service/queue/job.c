#include "service/queue/job.h"

// Even a tiny frame pins one of libzmq's read buffers, so only a large one is worth sharing.
enum { LEAST_SHARED_BYTES = 1 << 16 };

static zmq_msg_t *share(zmq_msg_t *frame) {
    zmq_msg_t *copy = malloc(sizeof *copy);
    if (copy) {
        zmq_msg_init(copy);
        zmq_msg_copy(copy, frame);
    }
    return copy;
}

struct job *job_new(const struct request *request, zmq_msg_t *frame, struct destination destination,
                    int64_t now) {
    bool is_most_of_a_large_frame =
        request->size >= LEAST_SHARED_BYTES && request->size > zmq_msg_size(frame) / 2;
    struct job *job = malloc(sizeof *job + (is_most_of_a_large_frame ? 0 : request->size));
    if (!job)
        return NULL;
    bool expires =
        request->deadline_ms != NO_DEADLINE && request->deadline_ms < NEVER / 2 / NS_PER_MS;
    *job = (struct job){.request = *request,
                        .destination = destination,
                        .arrived_ns = now,
                        .deadline_ns = expires ? now + request->deadline_ms * NS_PER_MS : NEVER,
                        .bytes = sizeof *job + request->size};
    if (!is_most_of_a_large_frame) {
        request_move(&job->request, job->room);
        return job;
    }
    job->bytes = sizeof *job + zmq_msg_size(frame);
    job->frame = share(frame);
    if (job->frame)
        return job;
    free(job);
    return NULL;
}

void job_free(struct job *job) {
    if (job->frame) {
        zmq_msg_close(job->frame);
        free(job->frame);
    }
    request_release(&job->request);
    free(job);
}

void jobs_free(struct list *jobs) {
    for (struct job *job; (job = job_of(list_take(jobs)));)
        job_free(job);
}
