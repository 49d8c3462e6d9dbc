#include "tests/client/real_service.h"

#include <netinet/in.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/scratch.h"

pid_t wendd;
char endpoint[256];
struct wend_client *client;

void start_wendd(const char *flag, ...) {
    char program[4096];
    snprintf(program, sizeof program, "%s/bin/wendd", getenv("WEND_BUILD"));
    const char *words[24] = {program,
                             scratch_path("lane.map"),
                             "--cache",
                             scratch_path("cache"),
                             "--listen",
                             endpoint,
                             "--workers",
                             "1",
                             "--log-level=error"};
    va_list flags;
    va_start(flags, flag);
    for (int count = 9; flag; flag = va_arg(flags, const char *))
        words[count++] = flag;
    va_end(flags);
    if ((wendd = fork()) == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execv(program, (char **)words);
        _exit(1);
    }
    assert_true(wendd > 0);
}

void stop_wendd(int signal) {
    int status;
    assert_true(wendd > 0);
    kill(wendd, signal);
    waitpid(wendd, &status, 0);
    wendd = 0;
    assert_true(status == 0 || (WIFSIGNALED(status) && WTERMSIG(status) == signal));
}

void connect_client(struct wend_options *options) {
    wend_client_free(client);
    options->endpoint = endpoint;
    options->timeout_ms = PATIENCE_MS;
    options->no_rings |= !run_has_rings();
    client = wend_client_new(options, NULL);
    assert_non_null(client);
}

int prepare(void **state) {
    (void)state;
    snprintf(endpoint, sizeof endpoint, "ipc://%s", scratch_path("wendd.sock"));
    scratch_print("lane.map", "........................\n");
    return 0;
}

int clean_up(void **state) {
    (void)state;
    if (client && state_of(client) == WEND_CONNECTED)
        expect_rings(client, run_has_rings());
    wend_client_free(client);
    client = NULL;
    stop_wendd(SIGKILL);
    return 0;
}

void choose_tcp_endpoint(void) {
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    assert_int_equal(bind(probe, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    snprintf(endpoint, sizeof endpoint, "tcp://127.0.0.1:%d", ntohs(address.sin_port));
    close(probe);
}
