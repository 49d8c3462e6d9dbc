#include "common/flags/fields.h"

bool flag_form_check(const struct flag_form *form, const void *record, struct problem *problem) {
    for (uint32_t rows = form->rows; rows;) {
        const struct flag_field *field = flag_form_next(form, &rows);
        if (field->type != FLAG_FIELD_NUMBER && field->type != FLAG_FIELD_CHOICE)
            continue;
        int32_t value = *(const int32_t *)((const char *)record + field->offset);
        if (value < field->least || value > field->most)
            return FAIL(problem, PROBLEM_INVALID, "%s: %d is outside %d to %d", field->name, value,
                        field->least, field->most);
    }
    return true;
}
