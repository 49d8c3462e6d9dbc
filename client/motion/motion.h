// Making a motion, for the two public calls that do.
#pragma once

#include <wend/motion.h>

// As wend_motion_new(). Its queries name `world`, which may be NULL.
struct wend_motion *motion_new(const struct wend_ground *ground, struct wend_world *world,
                               const struct wend_motion_options *options, struct wend_error *error);
