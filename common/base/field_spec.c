#include "common/base/field_spec.h"

#include <inttypes.h>

bool field_set_check(const struct field_set *set, const void *object, struct problem *problem) {
    for (field_mask rows = set->takes; rows;) {
        const struct field_spec *spec = &set->table[field_mask_next(&rows)];
        if (spec->type != TYPE_INT32 && spec->type != TYPE_CHOICE)
            continue;
        int32_t value = *(const int32_t *)((const char *)object + spec->offset);
        if (value < spec->least || value > spec->most)
            return FAIL(problem, PROBLEM_INVALID, "%s: %d is outside %" PRId64 " to %" PRId64,
                        spec->name, value, spec->least, spec->most);
    }
    return true;
}
