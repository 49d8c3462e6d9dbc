#include "common/ring/handshake.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// Room for the message that carries the memfd.
union control {
    struct cmsghdr header;
    char bytes[CMSG_SPACE(sizeof(int))];
};

// Once the name has been printed to it.
static bool finish_address(struct ring_address *address, int length) {
    address->socket.sun_family = AF_UNIX;
    address->size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + (size_t)length);
    return (size_t)length < sizeof address->socket.sun_path;
}

bool ring_address_beside(struct ring_address *address, const char *ipc_path) {
    char *name = address->socket.sun_path;
    return finish_address(address, snprintf(name, sizeof address->socket.sun_path,
                                            "%s" RING_SOCKET_SUFFIX, ipc_path));
}

bool ring_address_of_service(struct ring_address *address, const char *service_id) {
    char *name = address->socket.sun_path;
    return finish_address(
        address, snprintf(name, sizeof address->socket.sun_path, "%cwend-%s", '\0', service_id));
}

static bool attach_file(struct ring *ring, int file, enum ring_role role) {
    void *memory = mmap(NULL, sizeof(struct ring_memory), PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_POPULATE, file, 0);
    if (memory != MAP_FAILED)
        ring_attach(ring, memory, role);
    return memory != MAP_FAILED;
}

static bool send_file(int socket, int file, const char *text) {
    union control control = {.bytes = {0}};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &file, sizeof file);
    struct msghdr message = {.msg_iov = &(struct iovec){(char *)text, RING_KEY_HALF},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == RING_KEY_HALF;
}

// It is sealed, since either side could otherwise crash the other by shrinking it.
bool ring_send_memory(struct ring *ring, int socket, const char key[RING_KEY_SIZE]) {
    int file = memfd_create("wend-rings", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (file < 0)
        return false;
    bool is_sent = fallocate(file, 0, 0, sizeof(struct ring_memory)) == 0 &&
                   fcntl(file, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0 &&
                   attach_file(ring, file, RING_SERVICE) &&
                   send_file(socket, file, key + RING_KEY_HALF);
    close(file);
    return is_sent;
}

static bool is_sound(int file) {
    struct stat status;
    int seals = fcntl(file, F_GET_SEALS);
    return seals >= 0 && seals & F_SEAL_SHRINK && fstat(file, &status) == 0 &&
           status.st_size == sizeof(struct ring_memory);
}

enum progress ring_receive_memory(struct ring *ring, int socket, const char key[RING_KEY_SIZE]) {
    char text[RING_KEY_HALF];
    union control control;
    struct msghdr message = {.msg_iov = &(struct iovec){text, sizeof text},
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    ssize_t size = recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (size < 0)
        return errno == EAGAIN ? PROGRESS_PAUSED : PROGRESS_FAILED;
    if (!CMSG_FIRSTHDR(&message) || control.header.cmsg_type != SCM_RIGHTS)
        return PROGRESS_FAILED;
    int file;
    memcpy(&file, CMSG_DATA(&control.header), sizeof file);
    bool is_attached = size == sizeof text && memcmp(text, key + RING_KEY_HALF, sizeof text) == 0 &&
                       is_sound(file) && attach_file(ring, file, RING_CLIENT);
    close(file);
    return PROGRESS_IF(is_attached);
}

// One that is full is ringing already, and one that is broken reads as closed.
void doorbell_ring(int doorbell) {
    send(doorbell, "", 1, MSG_DONTWAIT | MSG_NOSIGNAL);
}

bool doorbell_answer(int doorbell) {
    char rings[256];
    ssize_t count = recv(doorbell, rings, sizeof rings, MSG_DONTWAIT);
    return count > 0 || (count < 0 && errno == EAGAIN);
}
