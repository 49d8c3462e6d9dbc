#include "service/queue/job.h"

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

void job_free(struct job *job) {
    request_frame_release(job->frame);
    request_release(&job->request);
    free(job);
}

void jobs_free(struct list *jobs) {
    for (struct job *job; (job = job_of(list_take(jobs)));)
        job_free(job);
}
