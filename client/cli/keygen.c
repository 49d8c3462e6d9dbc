// wend keygen: makes a CURVE key pair, in the files that common/keys reads.
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <zmq.h>

#include "client/cli/command.h"
#include "client/cli/output.h"
#include "common/keys/key_file.h"

struct key_file {
    char path[PATH_MAX];
    struct key key;
};

// Never replaces a file or follows a link, and the file never has a wider mode than `mode`.
static bool write_key(struct key_file *file, const char *name, const char *extension, mode_t mode,
                      struct problem *problem) {
    if (snprintf(file->path, sizeof file->path, "%s.%s", name, extension) >= PATH_MAX)
        return FAIL(problem, PROBLEM_INVALID, "NAME is too long");
    int descriptor = open(file->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0)
        return FAIL(problem, PROBLEM_INVALID, "%s: %s", file->path,
                    errno == EEXIST ? "exists, and a key is never replaced" : strerror(errno));
    bool written = dprintf(descriptor, "%s\n", file->key.text) > 0 && fsync(descriptor) == 0;
    if (!written) {
        problem_set(problem, PROBLEM_INVALID, "%s: %s", file->path, strerror(errno));
        unlink(file->path);
    }
    close(descriptor);
    return written;
}

static bool write_pair(const char *name, struct key_file *secret, struct key_file *public,
                       struct problem *problem) {
    if (zmq_curve_keypair(public->key.text, secret->key.text) != 0)
        return FAIL(problem, PROBLEM_UNSUPPORTED, "this libzmq was built without CURVE");
    if (!write_key(secret, name, "key", 0600, problem))
        return false;
    if (write_key(public, name, "pub", 0644, problem))
        return true;
    unlink(secret->path);
    return false;
}

static enum exit_status run(const struct arguments *arguments, struct problem *problem) {
    const char *name = NULL;
    bool json = false;
    const struct option_row options[] = {
        OPTION_TEXT("NAME", NULL, &name,
                    "NAME.key gets the secret key, for its owner alone, and NAME.pub the public "
                    "one. Neither may exist"),
        OPTION_SWITCH("--json", &json, "print the files' names and the public key as JSON"),
        {0},
    };
    struct key_file secret, public;
    if (!options_read(arguments, options, problem) || !write_pair(name, &secret, &public, problem))
        return EXIT_BAD_INPUT;
    make_printable(secret.path);
    make_printable(public.path);
    if (!json) {
        printf("%s  the secret key: keep it on this machine\n", secret.path);
        printf("%s  the public key: %s\n", public.path, public.key.text);
        return EXIT_DONE;
    }
    json_t *report = json_pack("{ss ss ss}", "secret_file", secret.path, "public_file", public.path,
                               "public_key", public.key.text);
    return output_json(report, problem) ? EXIT_DONE : EXIT_BAD_INPUT;
}

const struct command KEYGEN_COMMAND = {
    .name = "keygen",
    .summary = "Make a key pair for encrypted connections",
    .examples = "  wend keygen server\n",
    .run = run,
};
