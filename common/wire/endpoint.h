// Where the service listens, and where a client looks for it, when neither is told.
#pragma once

#include "common/base/problem.h"

enum { ENDPOINT_SIZE = 256 }; // with the terminator

// $WEND_ENDPOINT if it is set. Otherwise the socket wend.sock in $XDG_RUNTIME_DIR/wend, or without
// that variable in /tmp/wend-UID. The folder is made if need be, and refused unless it is this
// user's alone, so that nobody else can stand in for the service or reach it.
bool endpoint_default(char endpoint[ENDPOINT_SIZE], struct problem *problem);
