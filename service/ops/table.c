// The tables of the ops and of the types of world.
#include <assert.h>

#include "service/ops/op.h"
#include "service/stats.h"

#define OP_ROW(name, handler, kind, subject, type, ...)                                            \
    {name, handler, kind, subject, type, .lists = {__VA_ARGS__}},
const struct op OPS[] = {EACH_OP(OP_ROW){0}};

const struct world_type *const WORLD_TYPES[] = {&GRID_WORLD, &FLAG_WORLD, NULL};

static_assert(COUNT_OF(OPS) <= MAX_OPS,
              "the counters have a row for each op, and one for the unknown");

const char *op_name(size_t row) {
    if (row >= COUNT_OF(OPS))
        return NULL;
    return row == UNKNOWN_OP_ROW ? "unknown" : OPS[row - 1].name;
}
