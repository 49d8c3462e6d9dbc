// The frames that pass between a transport and the rest of the service. Any thread may free one.
#pragma once

#include "common/base/list.h"
#include "common/base/quota.h"
#include "common/base/refcount.h"
#include "common/wire/pack.h"

// What a frame costs beside its bytes, about: its place in a transport's queue, or its share of the
// buffer that it was read into.
enum { FRAME_OVERHEAD_BYTES = 256 };

// A request or a batch of them, as it came. Its bytes never change, so a transport whose peer could
// write to them copies them first.
struct request_frame {
    const char *bytes;
    size_t size;
    refcount owners;
    void (*destroy)(struct request_frame *frame);
};

struct request_frame *request_frame_retain(struct request_frame *frame);
void request_frame_release(struct request_frame *frame);

// A reply or an array of them.
struct reply_frame {
    struct list_node node;
    struct reply_batch *batch; // the front end's, if this is one reply that must join others
    struct quota *unread;      // what it counts against, or NULL
    size_t size;
    char bytes[];
};

// A copy of what is in the packer. NULL if memory is short, or was while that was packed.
struct reply_frame *reply_frame_new(const struct packer *packer);

// Counts it against a quota that has no limit, until it is freed.
void reply_frame_count(struct reply_frame *frame, struct quota *unread);

void reply_frame_free(struct reply_frame *frame);
void reply_frames_free(struct list *frames);
