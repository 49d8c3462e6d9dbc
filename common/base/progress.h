// Long work goes in slices. A function that takes a work budget, `int64_t *budget`, counts its work
// off that in units of some 20 to 100 ns, pauses once it is spent, and goes on when called again.
#pragma once

enum progress { PROGRESS_DONE, PROGRESS_PAUSED, PROGRESS_FAILED };

#define PROGRESS_IF(succeeded) ((succeeded) ? PROGRESS_DONE : PROGRESS_FAILED)
