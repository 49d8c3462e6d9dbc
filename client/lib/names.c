// The words for the public enums.
#include <wend/wend.h>

#include "common/search/query.h"
#include "common/wire/protocol.h"

_Static_assert(WEND_REASON_TOO_FAR - WEND_REASON_NEAREST == REASON_TOO_FAR - REASON_NEAREST &&
                   WEND_STAGE_SEARCH - WEND_STAGE_REGION == STAGE_SEARCH,
               "the reasons and the stages run in step");

const char *wend_release(void) {
    return WEND_RELEASE;
}

// For the enums that begin with NONE and OTHER, which `names` follow.
static const char *name_of(unsigned value, const char *const *names, unsigned count) {
    return value == 0 ? "" : value - 2 < count ? names[value - 2] : "other";
}

const char *wend_status_name(enum wend_status status) {
    return (unsigned)status < STATUS_COUNT ? STATUS_NAMES[status] : "other";
}

const char *wend_reason_name(enum wend_reason reason) {
    return name_of(reason, REASON_NAMES + 1, REASON_COUNT - 1);
}

const char *wend_stage_name(enum wend_stage stage) {
    return name_of(stage, STAGE_NAMES, STAGE_COUNT);
}

const char *wend_code_name(enum wend_code code) {
    return code == WEND_CODE_MAP_CHANGED ? "map_changed"
                                         : name_of(code, PROBLEM_CODE_NAMES, PROBLEM_CODE_COUNT);
}
