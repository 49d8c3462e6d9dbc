// The flags of `wend find` that follow from the table of a query's fields.
#pragma once

#include <wend/wend.h>

#include "client/cli/options.h"
#include "common/search/query_spec.h"

// Where in the help a flag stands.
enum help_section { HELP_UNIT, HELP_GOAL, HELP_ROUTE, HELP_OTHER, HELP_OUTPUT };

// What the flags said of one field. Its type decides which member is used.
struct query_value {
    bool is_given; // and the value of a switch
    int64_t number;
    int choice;
    struct point point;
    struct rect rect;
    struct points points;
    struct rects rects;
};

// All zero is empty.
struct query_values {
    struct query_value rows[QUERY_ROW_COUNT];
};

// Writes the options of a section, which will fill `values`, and returns their end.
struct option_row *query_options_add(struct option_row *options, enum help_section section,
                                     struct query_values *values);

// Gives each row that has no value yet that of the query. False when memory is short.
bool query_values_add(struct query_values *values, const struct query *query);

// Sets the member of every row. The query borrows the lists.
void query_values_store(const struct query_values *values, struct wend_query *query);

void query_values_free(struct query_values *values);
