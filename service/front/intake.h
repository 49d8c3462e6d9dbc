// Turns the frames that arrive into jobs.
#pragma once

#include "service/front/connection.h"

// Takes some messages from the socket, unless too many wait to be read through already.
void intake_receive(struct connections *connections);

// Reads on in each connection's frames, for one short turn, so that a huge batch holds nobody up.
void intake_read(struct connections *connections);
