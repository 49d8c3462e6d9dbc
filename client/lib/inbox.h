// Reads the service's frames, and acts on each reply.
#pragma once

#include "client/lib/request.h"

// False if the frame is such that some request may never be answered.
bool inbox_read(struct wend_client *client, const void *bytes, size_t size,
                struct problem *problem);

// Acts as if the service had refused the request.
void inbox_refuse(struct client_request *request, const struct failure *failure);
