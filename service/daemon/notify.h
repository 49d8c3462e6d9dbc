// systemd's readiness protocol.
#pragma once

// Sends a state such as "READY=1" to $NOTIFY_SOCKET, if that is set.
void notify_supervisor(const char *state);
