// Replies on their way from the thread that packed them to the front end.
#pragma once

#include "common/base/list.h"
#include "common/base/quota.h"
#include "common/wire/pack.h"

// How a request's reply must travel.
struct destination {
    bool in_array;         // it may share a frame with others
    struct gather *gather; // the front end's, for a peer that needs one frame for each of its own
};

// One frame, or one reply for a gather.
struct parcel {
    struct list_node link;
    struct gather *gather;
    struct quota *unread; // the front end's, while the parcel is in libzmq's hands
    size_t size;
    char bytes[];
};

// What one thread has packed for one connection.
struct replies {
    struct packer packer;
    struct destination destination;
    struct sequence array;
    size_t count; // of replies in the packer
    struct list parcels;
    bool lost; // memory was short, and a reply is gone
};

void replies_init(struct replies *replies);
void replies_free(struct replies *replies);

// Call the first before a reply may be packed, and the second if one was.
void replies_aim(struct replies *replies, struct destination destination);
void replies_count(struct replies *replies);

// Moves what is in the packer to `parcels`.
void replies_seal(struct replies *replies);

// A copy of what is in the packer. NULL if memory is short, or was while that was packed.
struct parcel *parcel_new(const struct packer *packer, struct gather *gather);
void parcels_free(struct list *parcels);
