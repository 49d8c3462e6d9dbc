// Answers queries, one at a time, in slices of work. A solver owns the memory of its search, which
// it keeps from one query to the next. One thread uses it at a time, and it may move between
// threads between calls.
#pragma once

#include "common/search/query.h"
#include "common/world/world.h"

struct solver;

// It reserves next to nothing until it is used. NULL when memory is short.
struct solver *solver_new(void);
void solver_free(struct solver *solver);

// From the quickest, where it suits, to the one that suits anything.
enum engine_kind { ENGINE_JUMPS, ENGINE_BLOCKS, ENGINE_TILES, ENGINE_KIND_COUNT };

// For tests and benchmarks. All zero is the default.
struct solver_options {
    enum engine_kind first_engine; // that it may use
    bool is_portable;              // it keeps to the kernels that run on any processor
    bool keeps_turns;              // routes stay canonical. Only this changes an answer
};

void solver_configure(struct solver *solver, struct solver_options options);

// Ends the query before, if any. The query, its lists and the world must outlive solver_end().
void solver_begin(struct solver *solver, const struct query *query, struct world *world);

// Works for about `budget` units, of some 20 to 100 ns each. Returns NULL if the query needs more,
// and else its answer, which lasts until the next solver_begin() or solver_trim(). Slicing never
// changes an answer.
const struct answer *solver_run(struct solver *solver, int64_t budget);

// What the latest query has taken so far, in those units.
uint64_t solver_work(const struct solver *solver);

// Lets go of the query, finished or not. Harmless if there is none.
void solver_end(struct solver *solver);

// The memory that it holds, in bytes. That follows its largest query since solver_trim().
size_t solver_memory(const struct solver *solver);

// Gives that memory back to the system. Only between queries.
void solver_trim(struct solver *solver);
