// Counts the system calls of a ticking game's thread, of which seccomp tells us one by one.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "tests/client/real_service.h"

// A loaded machine makes some ticks unusual, so the game plays until this many in a row were not.
enum { USUAL_TICKS = 12 };

struct game {
    int hz;
    bool polls_after_flush;
    int64_t most_ticks;
    struct wend_world *world;

    atomic_int listener; // 0 until the thread has its filter, and -1 if it can't have one
    atomic_int system_calls;
    atomic_bool is_over;
    int usual_ticks; // in a row: with two routes, and with no system call
};

// The game's own sleep is let through. So is the clock, which takes a call only on some hosts.
static int filter_this_thread(void) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_nanosleep, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_clock_gettime, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_USER_NOTIF),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    return (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER,
                        &(struct sock_fprog){COUNT_OF(steps), steps});
}

static int take_routes(void) {
    int count = 0;
    for (const struct wend_result *result; (result = wend_poll(client));)
        count += result->kind == WEND_FIND && result->cost == 4000;
    return count;
}

static void *play(void *context) {
    struct game *game = context;
    game->listener = filter_this_thread();
    for (int64_t tick = 0; tick < game->most_ticks && game->usual_ticks < USUAL_TICKS; tick++) {
        // Every other tick comes a tenth early.
        int64_t tick_ns = NS_PER_S / game->hz * (tick % 2 ? 9 : 11) / 10;
        clock_nanosleep(CLOCK_MONOTONIC, 0, &(struct timespec){0, tick_ns}, NULL);
        int before = game->system_calls, routes = take_routes();
        if (tick % 5 == 0)
            block(game->world, 9);
        SUBMIT(client, .world = game->world, .to = {4, 0});
        SUBMIT(client, .world = game->world, .from = {4, 0});
        wend_flush(client);
        routes += game->polls_after_flush ? take_routes() : 0;
        game->usual_ticks = routes == 2 && game->system_calls == before ? game->usual_ticks + 1 : 0;
    }
    game->is_over = true;
    return NULL;
}

static void count_system_calls(struct game *game) {
    pthread_t thread;
    game->world = open_world(client, "lane");
    assert_int_equal(pthread_create(&thread, NULL, play, game), 0);
    while (!game->listener)
        usleep(100);
    assert_true(game->listener > 0);
    while (pthread_tryjoin_np(thread, NULL) != 0) {
        struct pollfd watched = {game->listener, POLLIN, 0};
        struct seccomp_notif call = {0};
        if (poll(&watched, 1, 10) <= 0 || !(watched.revents & POLLIN) ||
            ioctl(game->listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
            continue;
        game->system_calls += !game->is_over;
        ioctl(game->listener, SECCOMP_IOCTL_NOTIF_SEND,
              &(struct seccomp_notif_resp){call.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE});
    }
    close(game->listener);
}

static void expect_usual_ticks(int hz, bool polls_after_flush) {
    struct game game = {hz, polls_after_flush, .most_ticks = hz * PATIENCE_MS / 1000};
    connect_client(SIZED(wend_options, .context = NULL));
    count_system_calls(&game);
    assert_int_equal(game.usual_ticks, USUAL_TICKS);
}

TEST(a_usual_tick_makes_none) {
    const int rates[] = {20, 60, 144};
    start_wendd(NULL);
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        expect_usual_ticks(rates[i], false);
        expect_usual_ticks(rates[i], true);
    }
}

TEST(nor_does_one_over_tcp) {
    choose_tcp_endpoint();
    start_wendd(NULL);
    expect_usual_ticks(60, true);
}

TEST(without_rings_each_tick_makes_some) {
    struct game game = {144, .most_ticks = 30};
    start_wendd(NULL);
    connect_client(SIZED(wend_options, .no_rings = true));
    count_system_calls(&game);
    assert_true(game.usual_ticks == 0 && game.system_calls >= game.most_ticks);
    wend_close(client);
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(a_usual_tick_makes_none),
        CASE(nor_does_one_over_tcp),
        CASE(without_rings_each_tick_makes_some),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
