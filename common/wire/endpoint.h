// Endpoints, and where the service listens and a client looks for it when neither is told.
#pragma once

#include "common/base/problem.h"

enum { ENDPOINT_SIZE = 256 }; // with the terminator

// What follows a scheme such as "ipc://", or NULL if the endpoint has another.
const char *endpoint_after_scheme(const char *endpoint, const char *scheme);

// $WEND_ENDPOINT if it is set. Otherwise the socket wend.sock in $XDG_RUNTIME_DIR/wend, or without
// that variable in /tmp/wend-UID. The folder is made if need be, and refused unless it is this
// user's alone, so that nobody else can stand in for the service or reach it.
bool endpoint_default(char endpoint[ENDPOINT_SIZE], struct problem *problem);
