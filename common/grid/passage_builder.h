// Works out what the links and fences among some objects come to for one team. It starts from what
// those of an earlier version came to, and looks only at where the two differ.
#pragma once

#include "common/base/progress.h"
#include "common/grid/grid.h"

struct passage_builder;

// `earlier` is what `before` came to. All that it is given outlives it, and may be NULL or empty
// but for `base`. What it makes counts against `quota`.
struct passage_builder *passage_builder_new(const struct objects *before, struct passages earlier,
                                            const struct objects *after, team_set team,
                                            const struct tiles *base, struct quota *quota,
                                            struct problem *problem);
void passage_builder_free(struct passage_builder *builder);

// In slices. It fails only when memory is short, and may then be called again.
enum progress passage_builder_run(struct passage_builder *builder, int64_t *budget,
                                  struct problem *problem);

// Once it is done, and borrowed. Parts that are as the earlier ones or as the map's are those.
struct passages passage_builder_result(const struct passage_builder *builder);
