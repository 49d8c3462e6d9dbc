// From the reply to each kind of query to its result.
#pragma once

#include "client/lib/query.h"

reply_reader read_route, read_line, read_reach, read_costs, read_field, read_hello, read_stats;
