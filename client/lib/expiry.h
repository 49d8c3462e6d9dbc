// Ends the requests that can't be answered in time.
#pragma once

#include "client/lib/request.h"

// Cheap unless one may be due.
void expiry_run(struct wend_client *client);

// Leaves a pause of the game's out of each time-out. Deadlines go by the clock.
void expiry_postpone(struct wend_client *client, int64_t pause);

// Ends every unfinished request, with or without the edits. Only while not connected.
void expiry_give_up_all(struct wend_client *client, const struct failure *failure, bool edits_too);
