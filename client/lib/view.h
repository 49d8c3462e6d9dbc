// The questions that a grid world's local copy answers.
#pragma once

#include <wend/wend.h>

// Frees a world's list of views.
void views_free(struct wend_view *views);
