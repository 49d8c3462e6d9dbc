// From the reply to each kind of query to its result.
#pragma once

#include "client/lib/query.h"

// For every kind that wend_submit() takes.
reply_reader read_query_reply;
