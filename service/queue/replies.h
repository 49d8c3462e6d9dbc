// Replies on their way from the thread that packed them to the front end.
#pragma once

#include "service/transport/frames.h"

// How a request's reply must travel.
struct destination {
    bool in_array;             // it may share a frame with others
    struct reply_batch *batch; // the front end's, for a peer that wants one frame for each frame
};

// What one thread has packed for one connection.
struct replies {
    struct packer packer;
    struct destination destination;
    struct sequence array;
    size_t count; // of replies in the packer
    struct list frames;
    bool lost; // memory was short, and a reply is gone
};

void replies_init(struct replies *replies);
void replies_free(struct replies *replies);

// Call the first before a reply may be packed, and the second if one was.
void replies_aim(struct replies *replies, struct destination destination);
void replies_count(struct replies *replies);

// Moves what is in the packer to `frames`.
void replies_seal(struct replies *replies);
