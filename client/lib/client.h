// What the public calls need of a running client.
#pragma once

#include "client/lib/handles.h"

// Call it last in any public function that may leave work for wend_poll().
void client_settle(struct wend_client *client);
