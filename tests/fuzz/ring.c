// Plays a client that may write anything to its ring, at any time, against the service's end of it.
// The input is steps of five bytes: a letter that says what happens, and a little-endian number.
// Until the client has scribbled, each frame must arrive whole and in its place.
#include <string.h>

#include "common/base/array.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/ring_pair.h"

enum { STEP_BYTES = 5, MOST_STEPS = 1024, BYPASSED = -1 };

struct run {
    struct ring_pair pair;
    bool is_scribbled;
    int32_t
        sizes[MOST_STEPS]; // of the frames sent, or BYPASSED. Each is filled with its place here.
    size_t sent, received;
    char frame[RING_BYTES];
};

static void require(bool condition) {
    if (!condition)
        abort();
}

static void send_frame(struct run *run, uint32_t size) {
    memset(run->frame, (int)run->sent, MIN(size, sizeof run->frame));
    bool fits = ring_write(&run->pair.client, run->frame, size);
    if (!fits)
        ring_count_bypass(&run->pair.client);
    run->sizes[run->sent++] = fits ? (int32_t)size : BYPASSED;
}

static void check_next(struct run *run, enum ring_next next, const char *bytes, size_t size) {
    if (run->received == run->sent) {
        require(next == RING_EMPTY);
        return;
    }
    int32_t expected = run->sizes[run->received];
    require(expected == BYPASSED ? next == RING_BYPASS
                                 : next == RING_FRAME && size == (size_t)expected);
    for (size_t i = 0; i < size; i++)
        require(bytes[i] == (char)run->received);
    run->received++;
}

// The copy is on the heap and has no room to spare, so that the sanitizer sees an overrun.
static void receive_frame(struct run *run) {
    struct ring *ring = &run->pair.service;
    uint32_t available = ring->other->written - ring->read, start = ring->read;
    size_t size = 0;
    enum ring_next next = ring_peek(ring, &size);
    size = next == RING_FRAME ? size : 0;
    char *bytes = malloc(MAX(size, 1));
    require(bytes && size <= MAX_RING_FRAME_BYTES);
    if (next == RING_FRAME)
        ring_read(ring, bytes, size);
    ring->bypassed_in += next == RING_BYPASS;
    require(ring->read - start <= available && ring->read % RING_ALIGNMENT == 0);
    if (!run->is_scribbled)
        check_next(run, next, bytes, size);
    free(bytes);
}

// Counts are relative to the truth, since others nearly always fail the first check.
static void scribble(struct run *run, uint8_t letter, uint32_t number) {
    struct ring *client = &run->pair.client, *service = &run->pair.service;
    struct ring_record *record = (void *)(client->out + service->read % RING_BYTES);
    run->is_scribbled = true;
    if (letter == 'W')
        client->own->written = service->read + number;
    else if (letter == 'R')
        client->own->read = service->written + number;
    else if (letter == 'B')
        client->own->bypassed = service->bypassed_in + number;
    else if (letter == 'S')
        record->size = number;
    else if (letter == 'O')
        record->bypassed = service->bypassed_in + number;
    else
        ((uint8_t *)client->memory)[number % sizeof *client->memory] = letter;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static struct run run;
    run = (struct run){.pair = ring_pair_at(-256U)};
    for (size_t at = 0; at + STEP_BYTES <= MIN(size, (size_t)MOST_STEPS * STEP_BYTES);
         at += STEP_BYTES) {
        uint32_t number;
        memcpy(&number, data + at + 1, sizeof number);
        if (data[at] == 's')
            send_frame(&run, number);
        else if (data[at] == 'r')
            receive_frame(&run);
        else if (data[at] == 'a') // the service answers
            ring_write(&run.pair.service, run.frame, number);
        else
            scribble(&run, data[at], number);
    }
    ring_detach(&run.pair.client);
    return 0;
}
