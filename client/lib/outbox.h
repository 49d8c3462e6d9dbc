// Turns queued requests into frames, with a bound on how many are in flight.
#pragma once

#include "client/lib/request.h"

// It starts afresh with each connection.
struct outbox {
    struct packer frame; // empty, or the batch that is being put together
    size_t max_frame_bytes;
    size_t in_flight; // requests that the service has not answered, whether we care or not
    size_t window;    // the most that may be. It halves when the service is busy, and creeps back
    int64_t resume_at;
    int64_t delivered_at; // when even a slow link will have carried all that was sent
    bool has_sent;        // since the link was last seen to have no input
};

void outbox_reset(struct wend_client *client);

// Adds a small request, which needs no room in the window, and whose reply is ignored.
struct record outbox_order(struct wend_client *client, const char *op);

// Adds the queued requests that the window has room for. Only while connected.
void outbox_fill(struct wend_client *client);

// False if the connection is of no more use.
bool outbox_send(struct wend_client *client);

// When there is next something to send.
int64_t outbox_due(const struct wend_client *client);

// The service was busy: send no more requests until `time`, and fewer from then on.
void outbox_back_off(struct wend_client *client, int64_t time);

void outbox_count_reply(struct wend_client *client, bool was_busy);
