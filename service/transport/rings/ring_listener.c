#include "service/transport/rings/ring_listener.h"

#include <errno.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

enum {
    EVENTS_PER_ROUND = 16,
    MOST_SILENT = 64, // callers that have yet to send a key. One more turns out the oldest.
};

struct ring_listener {
    struct ring_listener_options options;
    int epoll;
    int abstract; // -1 if there is none
    struct {
        ARRAY_OF(int);
    } sockets; // that listen
    struct ipc_files files;
    int silent[MOST_SILENT]; // -1 where there is none
    size_t next_silent;
};

// An event's number is a place in `silent`, or past those one in `sockets`.
static bool watch(struct ring_listener *listener, int operation, int socket, size_t number) {
    // Only by its edges, or a caller that there is no descriptor for would keep the service awake.
    struct epoll_event event = {EPOLLIN | EPOLLET, {.u64 = number}};
    return epoll_ctl(listener->epoll, operation, socket, &event) == 0;
}

static bool add_socket(struct ring_listener *listener, int socket, struct problem *problem) {
    if (watch(listener, EPOLL_CTL_ADD, socket, MOST_SILENT + listener->sockets.count) &&
        ARRAY_PUSH(&listener->sockets, socket))
        return true;
    close(socket);
    return FAIL_NO_MEMORY(problem);
}

static bool listen_beside(struct ring_listener *listener, const struct ipc_file *endpoint,
                          struct problem *problem) {
    struct ring_address address;
    if (!ring_address_beside(&address, endpoint->path))
        return FAIL(problem, PROBLEM_INVALID, "its path is too long to add " RING_SOCKET_SUFFIX);
    int socket = ipc_listen(&listener->files, address.socket.sun_path, endpoint->group, problem);
    return socket >= 0 && add_socket(listener, socket, problem);
}

static bool listen_abstract(struct ring_listener *listener, struct problem *problem) {
    struct ring_address address;
    ring_address_of_service(&address, listener->options.service_id);
    int abstract = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (abstract < 0 || bind(abstract, (struct sockaddr *)&address.socket, address.size) != 0 ||
        listen(abstract, SOMAXCONN) != 0) {
        problem_set(problem, PROBLEM_DENIED, "%s", strerror(errno));
        if (abstract >= 0)
            close(abstract);
        return false;
    }
    listener->abstract = add_socket(listener, abstract, problem) ? abstract : -1;
    return listener->abstract >= 0;
}

struct ring_listener *ring_listener_new(const struct ring_listener_options *options) {
    struct ring_listener *listener = malloc(sizeof *listener);
    int epoll = listener ? epoll_create1(EPOLL_CLOEXEC) : -1;
    if (epoll < 0) {
        free(listener);
        return NULL;
    }
    *listener = (struct ring_listener){*options, epoll, .abstract = -1};
    for (size_t i = 0; i < MOST_SILENT; i++)
        listener->silent[i] = -1;
    struct problem problem;
    for (size_t i = 0; i < options->endpoints->count; i++)
        if (!listen_beside(listener, &options->endpoints->items[i], &problem))
            log_write(options->log, LOG_WARNING, "no rings for ipc://%s: %s",
                      options->endpoints->items[i].path, problem.message);
    if (!listen_abstract(listener, &problem))
        log_write(options->log, LOG_WARNING, "only ipc clients can have rings: %s",
                  problem.message);
    return listener;
}

// -1 if there is none there.
static int take_silent(struct ring_listener *listener, size_t place) {
    int socket = listener->silent[place];
    if (socket >= 0)
        watch(listener, EPOLL_CTL_DEL, socket, place);
    listener->silent[place] = -1;
    return socket;
}

static void drop_silent(struct ring_listener *listener, size_t place) {
    int socket = take_silent(listener, place);
    if (socket >= 0)
        close(socket);
}

void ring_listener_free(struct ring_listener *listener) {
    if (!listener)
        return;
    ipc_files_free(&listener->files);
    for (size_t i = 0; i < MOST_SILENT; i++)
        drop_silent(listener, i);
    for (size_t i = 0; i < listener->sockets.count; i++)
        close(listener->sockets.items[i]);
    ARRAY_FREE(&listener->sockets);
    close(listener->epoll);
    free(listener);
}

int ring_listener_descriptor(const struct ring_listener *listener) {
    return listener->epoll;
}

// Takes over the socket. A client sends its half of the key in one piece.
static void read_key(struct ring_listener *listener, int socket) {
    char key[RING_KEY_HALF];
    ssize_t size = recv(socket, key, sizeof key, MSG_DONTWAIT);
    if (size == sizeof key) {
        listener->options.on_key(listener->options.context, socket, key);
        return;
    }
    if (size < 0 && errno == EAGAIN) {
        size_t place = listener->next_silent++ % MOST_SILENT;
        drop_silent(listener, place);
        if (watch(listener, EPOLL_CTL_ADD, socket, place)) {
            listener->silent[place] = socket;
            return;
        }
    }
    close(socket);
}

static bool is_this_process(int socket) {
    struct ucred peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0 &&
           peer.pid == getpid();
}

static void accept_one(struct ring_listener *listener, size_t number) {
    int listening = listener->sockets.items[number - MOST_SILENT];
    int socket = accept4(listening, NULL, NULL, SOCK_CLOEXEC);
    if (socket < 0)
        return;
    watch(listener, EPOLL_CTL_MOD, listening, number); // which makes an edge if there are more
    if (listening != listener->abstract || listener->options.admits_other_processes ||
        is_this_process(socket))
        read_key(listener, socket);
    else
        close(socket);
}

void ring_listener_serve(struct ring_listener *listener) {
    struct epoll_event event;
    for (int i = 0; i < EVENTS_PER_ROUND && epoll_wait(listener->epoll, &event, 1, 0) == 1; i++) {
        if (event.data.u64 < MOST_SILENT)
            read_key(listener, take_silent(listener, event.data.u64));
        else
            accept_one(listener, event.data.u64);
    }
}
