// Answers any query about a flag map: for the service, and for libwend's local questions.
#pragma once

#include "common/flags/route.h"

// What a kind of query has as its `result`.
enum flag_result { RESULT_YES_NO, RESULT_NUMBER, RESULT_TILES };

enum flag_result flag_result_of(enum flag_query_kind kind);

// It keeps its memory from one query to the next. All zero is a new one.
struct flag_answer {
    bool yes;
    uint32_t number;
    struct points tiles;
    bool allocated;             // flags_at
    enum route_outcome outcome; // find
    bool cut;                   // find

    struct flag_search *search;
};

// Checks the query first.
bool flag_answer_fill(struct flag_answer *answer, const struct flag_map *map,
                      const struct flag_query *query, struct problem *problem);
void flag_answer_free(struct flag_answer *answer);
