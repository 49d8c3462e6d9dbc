#include "service/transport/frames.h"

#include <assert.h>

struct request_frame *request_frame_retain(struct request_frame *frame) {
    refcount_retain(&frame->owners);
    return frame;
}

void request_frame_release(struct request_frame *frame) {
    if (frame && refcount_release(&frame->owners))
        frame->destroy(frame);
}

struct reply_frame *reply_frame_new(const struct packer *packer) {
    struct reply_frame *frame = packer->failed ? NULL : malloc(sizeof *frame + packer->count);
    if (frame) {
        *frame = (struct reply_frame){.size = packer->count};
        memcpy(frame->bytes, packer->items, packer->count);
    }
    return frame;
}

void reply_frame_count(struct reply_frame *frame, struct quota *unread) {
    struct problem cannot_happen;
    assert(!frame->unread);
    frame->unread = quota_retain(unread);
    quota_take(unread, frame->size + FRAME_OVERHEAD_BYTES, &cannot_happen);
}

void reply_frame_free(struct reply_frame *frame) {
    if (!frame)
        return;
    quota_give(frame->unread, frame->size + FRAME_OVERHEAD_BYTES);
    quota_release(frame->unread);
    free(frame);
}

void reply_frames_free(struct list *frames) {
    for (struct list_node *node; (node = list_take(frames));)
        reply_frame_free(CONTAINER_OF(node, struct reply_frame, node));
}
