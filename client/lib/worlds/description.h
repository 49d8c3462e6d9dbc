// A snapshot as the service is told of it: the lists of a `world.create`, and of as many
// `world.restore` as the rest takes. Each of those is a piece, and is written a slice at a time.
#pragma once

#include "common/wire/pack.h"

// All zero is at the start.
struct description {
    // The piece that is being written.
    struct record piece;
    size_t most_bytes;
    const char *list_name; // of the list that is being filled, or NULL
    struct sequence list;
    size_t item_count, item_start;
    bool is_full; // an item has been left for the next piece

    // How far the world's type has come.
    void *differences; // freed with free()
    size_t difference_count, next;
    uint32_t next_patch;
    uint64_t last_object;
    bool has_begun;
};

static inline void description_begin_piece(struct description *self, struct record piece,
                                           size_t most_bytes) {
    self->piece = piece;
    self->most_bytes = most_bytes;
    self->list_name = NULL;
    self->item_count = 0;
    self->is_full = false;
}

// Where to pack one item of the list, whose name is a constant. A list's items come in one run.
static inline struct packer *description_begin_item(struct description *self, const char *list) {
    if (!self->list_name || strcmp(self->list_name, list) != 0)
        self->list = pack_sequence(record_key(self->piece, list));
    self->list_name = list;
    self->item_start = self->piece.packer->count;
    return self->piece.packer;
}

// False if the piece has no room for that item, which is then taken back. The first always stays.
static inline bool description_end_item(struct description *self) {
    self->is_full = self->item_count && self->piece.packer->count > self->most_bytes;
    if (self->is_full) {
        self->piece.packer->count = self->item_start;
        return false;
    }
    sequence_add(self->list, 1);
    self->item_count++;
    return true;
}
