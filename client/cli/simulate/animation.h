// Records a simulation, and writes it as one web page that needs no other file.
#pragma once

#include "client/cli/simulate/simulation.h"

struct animation {
    json_t *script;  // all but the frames: see player.js
    int32_t scale;   // tiles along the side of one cell of the picture
    uint32_t stride; // ticks between frames, which grows to keep the page small
    struct {
        ARRAY_OF(int32_t);
    } frames; // a pose for each actor, frame by frame
};

// These fail only when memory is short.
bool animation_start(struct animation *animation, struct simulation *simulation);
bool animation_record_tick(struct animation *animation, struct simulation *simulation);

bool animation_write(struct animation *animation, struct simulation *simulation, const char *path,
                     struct problem *problem);
void animation_free(struct animation *animation);
