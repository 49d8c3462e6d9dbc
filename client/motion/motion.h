// Making a motion, for the two public calls that do.
#pragma once

#include "client/motion/ground.h"

// As wend_motion_new(). It takes over `world`, which may be all NULL, unless it fails.
struct wend_motion *motion_new(const struct wend_ground *ground, struct ground_world world,
                               const struct wend_motion_options *options, struct wend_error *error);
