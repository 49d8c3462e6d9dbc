// The wire form of the solver's answers.
#pragma once

#include "common/search/query.h"
#include "common/wire/pack.h"
#include "common/wire/protocol.h"

// What a reply is counted as.
struct verdict {
    enum status status;
    int stage; // or NO_STAGE
};

// Packs every field but the status. The answer is not an error.
struct verdict pack_answer(struct record reply, const struct query *query,
                           const struct answer *answer);
