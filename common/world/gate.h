// Gates keep landmark tables useful where a world has made tiles cheaper.
//
// A gate is a rectangle around every step that an edit opened or made cheaper. Between gates a
// route takes only steps that the tables know, so the tables bound each of those stretches, and the
// search takes crossing a gate to be free. Tiles that became dearer need no gate.
#pragma once

#include "common/landmarks/landmarks.h"

// A world with more gates than this, at most one a chunk, is searched without landmarks.
enum { MAX_GATES = 48 };

// False if no tile of the patch is cheaper than when the table was built.
bool gate_of_patch(struct beacon *gate, const struct patch *patch, const struct lens *lens,
                   const struct landmarks *table);
