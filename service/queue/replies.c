#include "service/queue/replies.h"

// A frame takes no more replies once it is this large, and a larger buffer is not kept.
enum { FULL_FRAME_BYTES = 1 << 20 };

void replies_init(struct replies *replies) {
    *replies = (struct replies){0};
    list_init(&replies->parcels);
}

void replies_free(struct replies *replies) {
    ARRAY_FREE(&replies->packer);
    parcels_free(&replies->parcels);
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
        struct parcel *parcel = parcel_new(packer, replies->destination.gather);
        if (parcel)
            list_append(&replies->parcels, &parcel->link);
        replies->lost |= !parcel;
    }
    if (packer->capacity > 2 * FULL_FRAME_BYTES)
        ARRAY_FREE(packer);
    packer->count = replies->count = 0;
    packer->failed = false;
    replies->destination = (struct destination){0};
}

struct parcel *parcel_new(const struct packer *packer, struct gather *gather) {
    struct parcel *parcel = packer->failed ? NULL : malloc(sizeof *parcel + packer->count);
    if (parcel) {
        *parcel = (struct parcel){.gather = gather, .size = packer->count};
        memcpy(parcel->bytes, packer->items, packer->count);
    }
    return parcel;
}

void parcels_free(struct list *parcels) {
    for (struct list_node *link; (link = list_take(parcels));)
        free(CONTAINER_OF(link, struct parcel, link));
}
