// Keeps a client connected. When a connection is lost, all that the service knew is too, so this
// also puts the requests, worlds and uploads back to where they can begin again.
#pragma once

#include "client/lib/request.h"
#include "common/wire/endpoint.h"

struct session {
    enum wend_state state;
    char why[ENDPOINT_SIZE + 256];
    bool has_connected;     // ever, which shows that the keys are right
    int failed_attempts;    // in a row
    int cut_handshakes;     // in a row
    int64_t scout_ends_at;  // NEVER, unless a scout has been greeted
    int64_t retry_at;       // while the link is closed
    int64_t heard_at;       // when the service last sent anything
    int64_t probed_at;      // when it was sent a hello or a ping since then; else 0
    struct packer profiles; // the service's, as a map from name to definition
};

// Begins an attempt. Its hello leaves with the next outbox_send().
bool session_connect(struct wend_client *client, struct problem *problem);

// Receives all that has come, and connects, pings or gives up if that is due.
void session_run(struct wend_client *client);
int64_t session_due(const struct wend_client *client);

// Leaves a pause of the game's out of the time that the service has to answer.
void session_postpone(struct wend_client *client, int64_t pause);

// Reads the reply to hello.
bool session_read_greeting(struct wend_client *client, struct fields *reply);

// Ends the connection or the attempt, and plans the next.
void session_fail(struct wend_client *client, const char *cause);

// For good.
void session_close(struct wend_client *client);

// A profile that the service has named, now or before the connection was lost.
bool session_find_profile(struct wend_client *client, const char *name, struct profile *profile,
                          struct problem *problem);
