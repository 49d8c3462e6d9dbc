// libzmq aborts if accepting on ipc finds no descriptor left. The service closes the connections
// past its cap, but only after libzmq's own thread has accepted them, and under a low limit a burst
// can outrun it. So in wendd this takes the place of libc's accept4(), and turns away a peer that
// would take one of the last descriptors.
#include <errno.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { LAST_DESCRIPTORS = 16 };

__attribute__((visibility("default"))) int accept4(int listener, void *address, void *size,
                                                   int flags);

int accept4(int listener, void *address, void *size, int flags) {
    int peer = (int)syscall(SYS_accept4, listener, address, size, flags);
    struct rlimit limit;
    // Each new descriptor has the lowest free number.
    if (peer >= 0 && getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (rlim_t)peer + LAST_DESCRIPTORS >= limit.rlim_cur) {
        close(peer);
        peer = -1;
        errno = EMFILE;
    }
    if (peer < 0 && errno == EMFILE)
        errno = ECONNABORTED;
    return peer;
}
