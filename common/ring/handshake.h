// How a client gets its rings. ZeroMQ can't pass a descriptor, so that takes a unix socket:
//
//  1. The reply to `hello` has a random key, which only that connection learns.
//  2. The client connects to the ring socket, and sends the first half of the key.
//  3. The service sends the second half, with a sealed memfd. Or else it hangs up.
//
// So each side knows that the other is its ZeroMQ peer. The socket then stays open as the doorbell:
// a byte either way says that there are frames, and its end says that the other side has gone.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "common/base/progress.h"
#include "common/ring/ring.h"

enum { RING_KEY_HALF = 32, RING_KEY_SIZE = 2 * RING_KEY_HALF + 1 }; // hex digits, and a terminator

#define RING_SOCKET_SUFFIX ".ring"

struct ring_address {
    struct sockaddr_un socket;
    socklen_t size;
};

// The ring socket of an ipc endpoint is a file beside it, and so is found wherever that folder is
// mounted. That of any other has an abstract name. Each is false if the name would be too long.
bool ring_address_beside(struct ring_address *address, const char *ipc_path);
bool ring_address_of_service(struct ring_address *address, const char *service_id);

// The two ends of step 3. The first makes the memory, and the ring must be detached also if it
// fails. The second pauses until the service has answered.
bool ring_send_memory(struct ring *ring, int socket, const char key[RING_KEY_SIZE]);
enum progress ring_receive_memory(struct ring *ring, int socket, const char key[RING_KEY_SIZE]);

// Neither blocks. The second takes what has rung, and is false if the other side has gone.
void doorbell_ring(int doorbell);
bool doorbell_answer(int doorbell);
