// The life of a process that serves: listen, load, serve, reload on SIGHUP, and drain on SIGTERM.
#pragma once

#include "service/log.h"
#include "service/settings/settings.h"
#include "service/stats.h"

// The functions may be NULL.
struct daemon_options {
    const struct settings *settings;
    struct log *log;
    bool is_tool; // it opens no default socket, tells systemd nothing, and stops on SIGHUP too
    void (*read_memory)(struct memory_stats *memory);
    void (*purge_memory)(void);             // after each loading of the maps
    void (*on_ready)(const char *http_url); // once; the URL is NULL without HTTP
};

// Also wendd's exit status.
enum daemon_outcome { DAEMON_STOPPED, DAEMON_CANNOT_SERVE, DAEMON_BAD_INPUT };

// Takes over the process's signals, so call it before there are other threads. Unless it was
// stopped by one, it fills the problem.
enum daemon_outcome daemon_run(const struct daemon_options *options, struct problem *problem);
