#include "service/queue/replies.h"

// A frame takes no more replies once it is this large, and a larger buffer is not kept.
enum { FULL_FRAME_BYTES = 1 << 20 };

void replies_init(struct replies *replies) {
    *replies = (struct replies){0};
    list_init(&replies->frames);
}

void replies_free(struct replies *replies) {
    ARRAY_FREE(&replies->packer);
    reply_frames_free(&replies->frames);
}

void replies_aim(struct replies *replies, struct destination destination) {
    if (destination.in_array && replies->destination.in_array &&
        replies->packer.count < FULL_FRAME_BYTES)
        return;
    replies_seal(replies);
    replies->destination = destination;
    if (destination.in_array)
        replies->array = pack_sequence(&replies->packer);
}

void replies_count(struct replies *replies) {
    replies->count++;
    if (replies->destination.in_array)
        sequence_add(replies->array, 1);
}

void replies_seal(struct replies *replies) {
    struct packer *packer = &replies->packer;
    if (replies->count) {
        struct reply_frame *frame = reply_frame_new(packer);
        if (frame) {
            frame->batch = replies->destination.batch;
            list_append(&replies->frames, &frame->node);
        }
        replies->lost |= !frame;
    }
    if (packer->capacity > 2 * FULL_FRAME_BYTES)
        ARRAY_FREE(packer);
    packer->count = replies->count = 0;
    packer->failed = false;
    replies->destination = (struct destination){0};
}
