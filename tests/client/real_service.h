// A real wendd, and one client of it.
#pragma once

#include <sys/types.h>

#include "tests/client/results.h"

enum { LANE = 24 }; // tiles in the map "lane", which is one row of open ground

extern pid_t wendd;
extern char endpoint[256]; // over ipc, unless the test chooses another before it starts wendd
extern struct wend_client *client;

void choose_tcp_endpoint(void);

// Takes further flags, which end with NULL.
void start_wendd(const char *flag, ...);

// It must have been alive until now.
void stop_wendd(int signal);

// Frees the one before.
void connect_client(struct wend_options *options);

// A test's set-up and tear-down. A client that is still connected must be using the run's
// transport.
int prepare(void **state);
int clean_up(void **state);
