// Gates keep landmark tables useful where a world has made tiles cheaper.
//
// A gate is a rectangle around every step that an edit opened or made cheaper. Between gates a
// route takes only steps that the tables know, so the tables bound each of those stretches, and the
// search takes crossing a gate to be free. Tiles that became dearer need no gate.
#pragma once

#include "common/landmarks/landmarks.h"

enum {
    MAX_GATES = 48, // a world with more is searched without landmarks
    MAX_CHUNK_GATES = 8,
};

// Fills in the gates of a patch and returns how many there are: none if no tile is cheaper than
// when the table was built.
size_t gates_of_patch(struct beacon gates[MAX_CHUNK_GATES], const struct patch *patch,
                      const struct lens *lens, const struct landmarks *table);
