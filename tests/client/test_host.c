// libwend in a process that runs out of descriptors, forks, or has a slow resolver.
#include <dlfcn.h>
#include <netdb.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wend/embed.h>

#include "tests/client/real_service.h"

// ---- Descriptors

static void make_clients_until_refused(struct wend_context *context) {
    static struct wend_client *clients[256];
    struct wend_options *options = SIZED(wend_options, .endpoint = endpoint, .context = context);
    struct wend_error error;
    size_t count = 0;
    while ((clients[count] = wend_client_new(options, &error)))
        assert_true(++count < COUNT_OF(clients));
    assert_int_equal(error.code, WEND_CODE_TOO_LARGE);
    assert_contains(error.message, "RLIMIT_NOFILE");
    ASK(clients[0], WEND_OK, .map = "lane", .to = {3, 0});
    while (count > 0)
        wend_client_free(clients[--count]);
}

// Each limit runs out at another of the descriptors that a client takes.
TEST(running_out_of_descriptors_is_an_error) {
    start_wendd(NULL);
    connect_client(SIZED(wend_options));
    ASK(client, WEND_OK, .kind = WEND_HELLO);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    for (rlim_t limit = 100; limit < 110; limit++) {
        assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit, usual.rlim_max}), 0);
        make_clients_until_refused(NULL);
    }
    struct wend_context *context = wend_context_new(NULL);
    make_clients_until_refused(context);
    wend_context_free(context);
    setrlimit(RLIMIT_NOFILE, &usual);
    wend_client_free(client);
    client = NULL;
}

enum { MAKERS = 16, MOST_MADE = 8 };

static void *make_clients(void *made) {
    struct wend_client **clients = made;
    for (int i = 0; i < MOST_MADE; i++)
        clients[i] = wend_client_new(SIZED(wend_options, .endpoint = endpoint), NULL);
    return NULL;
}

TEST(threads_may_run_out_of_descriptors_together) {
    start_wendd(NULL);
    struct rlimit usual;
    getrlimit(RLIMIT_NOFILE, &usual);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){200, usual.rlim_max}), 0);
    for (int round = 0; round < 10; round++) {
        struct wend_client *made[MAKERS][MOST_MADE];
        pthread_t makers[MAKERS];
        int count = 0;
        for (int i = 0; i < MAKERS; i++)
            assert_int_equal(pthread_create(&makers[i], NULL, make_clients, made[i]), 0);
        for (int i = 0; i < MAKERS; i++)
            pthread_join(makers[i], NULL);
        for (int i = 0; i < MAKERS * MOST_MADE; i++) {
            count += made[i / MOST_MADE][i % MOST_MADE] != NULL;
            wend_client_free(made[i / MOST_MADE][i % MOST_MADE]);
        }
        assert_in_range(count, 1, 200 / 8);
    }
    setrlimit(RLIMIT_NOFILE, &usual);
}

// ---- Forking

static bool is_denied(wend_ticket ticket) {
    const struct wend_result *result = wend_wait(client, ticket, WEND_FOREVER);
    return result && result->code == WEND_CODE_DENIED && strstr(result->message, "fork()");
}

static bool use_and_free(struct wend_world *world, struct wend_context *context) {
    wend_ticket edit = block(world, 1), query = SUBMIT(client, .world = world, .to = {3, 0});
    wend_flush(client);
    bool is_refused =
        is_denied(edit) && is_denied(query) && wend_fd(client) < 0 &&
        state_of(client) == WEND_DENIED &&
        !wend_client_new(SIZED(wend_options, .endpoint = endpoint, .context = context), NULL);
    wend_client_free(client);
    wend_context_free(context);
    return is_refused;
}

static pid_t fork_for_a_minute(void) {
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        alarm(PATIENCE_MS / 1000);
    return child;
}

static void expect_success(pid_t child) {
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

TEST(a_child_can_use_and_free_a_client_without_harming_the_parent) {
    start_wendd(NULL);
    struct wend_context *context = wend_context_new(NULL);
    connect_client(SIZED(wend_options, .context = context, .silence_ms = 100 * PATIENCE_MS));
    struct pollfd watched = {wend_fd(client), POLLIN, 0};
    struct wend_world *world = open_world(client, "lane");
    expect_rings(client, run_has_rings());
    pid_t user = fork_for_a_minute();
    if (user == 0)
        _exit(!use_and_free(world, context));
    expect_success(user);
    pid_t freer = fork_for_a_minute();
    if (freer == 0) {
        wend_client_free(client);
        wend_context_free(context);
        _exit(0);
    }
    expect_success(freer);

    SUBMIT(client, .world = world, .to = {3, 0});
    const struct wend_result *result;
    while (!(result = wend_poll(client)))
        assert_int_equal(poll(&watched, 1, PATIENCE_MS), 1);
    assert_int_equal(result->cost, 3000);
    assert_int_equal(service_stat(client, "ops.world.create"), 1);
    wend_context_free(context);
}

static void a_child_can_stop_an_embedded_service(void **state) {
    (void)state;
    struct wend_service *service = wend_service_start(NULL, NULL);
    pid_t child = fork_for_a_minute();
    wend_service_stop(service);
    if (child == 0)
        _exit(0);
    expect_success(child);
}

// ---- Names

static atomic_bool resolver_hangs;
static atomic_int slow_lookups;

// Stands in for the name server. "both" has an address of each kind.
__attribute__((visibility("default"))) int getaddrinfo(const char *name, const char *service,
                                                       const struct addrinfo *req,
                                                       struct addrinfo **pai) {
    int (*real)(const char *, const char *, const struct addrinfo *, struct addrinfo **) =
        dlsym(RTLD_NEXT, "getaddrinfo");
    struct addrinfo numeric = *req;
    numeric.ai_flags |= AI_NUMERICHOST;
    if (!strcmp(name, "slow")) {
        for (slow_lookups++; resolver_hangs;)
            usleep(1000);
        name = "127.0.0.1";
    }
    if (!strcmp(name, "both"))
        return real(NULL, "1", &numeric, pai);
    return real(strcmp(name, "six") != 0 ? name : "::1", service, &numeric, pai);
}

static struct wend_client *client_by_name(const char *name, struct wend_context *context) {
    char named[64];
    snprintf(named, sizeof named, "tcp://%s%s", name, strrchr(endpoint, ':'));
    struct wend_client *made =
        wend_client_new(SIZED(wend_options, .endpoint = named, .context = context,
                              .timeout_ms = PATIENCE_MS, .no_rings = !run_has_rings()),
                        NULL);
    assert_non_null(made);
    return made;
}

TEST(a_slow_lookup_holds_up_nothing_else) {
    choose_tcp_endpoint();
    start_wendd(NULL);
    resolver_hangs = true;
    struct wend_context *context = wend_context_new(NULL);
    struct wend_client *slow[] = {client_by_name("slow", context), client_by_name("slow", context)};
    RUN_UNTIL(slow[0], slow_lookups == 1);
    connect_client(SIZED(wend_options, .context = context));
    ASK(client, WEND_OK, .map = "lane", .to = {3, 0});
    wend_client_free(slow[1]);
    wend_client_free(client_by_name("slow", NULL));
    RUN_UNTIL(slow[0], slow_lookups == 2);
    assert_int_equal(state_of(slow[0]), WEND_CONNECTING);

    resolver_hangs = false;
    ASK(slow[0], WEND_OK, .map = "lane", .to = {3, 0});
    wend_client_free(slow[0]);
    wend_client_free(client);
    client = NULL;
    wend_context_free(context);
}

static bool has_ipv6(void) {
    int probe = socket(AF_INET6, SOCK_STREAM, 0);
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_addr = IN6ADDR_LOOPBACK_INIT};
    bool is_bound = bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return is_bound;
}

TEST(a_name_leads_to_a_service_on_ipv6) {
    bool can_listen = has_ipv6();
    choose_tcp_endpoint();
    if (can_listen)
        snprintf(endpoint, sizeof endpoint, "tcp://[::1]:%ld",
                 strtol(strrchr(endpoint, ':') + 1, NULL, 10));
    start_wendd(NULL);
    if (!can_listen)
        skip();
    for (int i = 0; i < 2; i++) {
        struct wend_client *named = client_by_name(i ? "six" : "both", NULL);
        ASK(named, WEND_OK, .map = "lane", .to = {3, 0});
        wend_client_free(named);
    }
}

TEST(an_unknown_name_is_the_cause_of_the_state) {
    choose_tcp_endpoint();
    start_wendd(NULL);
    client = client_by_name("nowhere", NULL);
    const char *why = "";
    RUN_UNTIL(client, wend_client_state(client, &why) == WEND_CONNECTING && strstr(why, "look up"));
    assert_null(wend_client_new(SIZED(wend_options, .endpoint = "tcp://nowhere"), NULL));
}

#define CASE(name) cmocka_unit_test_setup_teardown(name, prepare, clean_up)

int main(void) {
    const struct CMUnitTest tests[] = {
        CASE(running_out_of_descriptors_is_an_error),
        CASE(threads_may_run_out_of_descriptors_together),
        CASE(a_child_can_use_and_free_a_client_without_harming_the_parent),
        cmocka_unit_test(a_child_can_stop_an_embedded_service),
        CASE(a_slow_lookup_holds_up_nothing_else),
        CASE(a_name_leads_to_a_service_on_ipv6),
        CASE(an_unknown_name_is_the_cause_of_the_state),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
