// Runs one search on the quickest engine that suits it, with whatever tables there are. If that
// engine gives up or overflows, the next starts afresh, which is safe as they all give one answer.
// Coordinates are local.
#pragma once

#include "common/blocks/block_search.h"
#include "common/jumps/jump_search.h"
#include "common/search/goal.h"
#include "common/search/legs.h"
#include "common/search/solver.h"
#include "common/search/tile_search.h"

// Part of one of the goal's areas.
struct goal_piece {
    struct rect positions;
    uint32_t area;
};

// All zero is idle. It keeps its memory from one search to the next.
struct search {
    struct block_search blocks;
    struct jump_search jumps;
    struct tile_search tiles;

    // The caller's to set before each search.
    const struct index_place *place;
    struct solver_options options;

    struct engine_task task;
    const struct goal *goal;   // the sources
    struct region_set regions; // in which the sources lie
    struct engine *engine;     // NULL until it has begun
    struct index_lease lease;
    int64_t work; // on this engine
    enum engine_kind kind;
    bool uses_tables, has_sources, is_watching;

    struct link_heuristic link_heuristic;
    struct points walk; // that is being traced, between links

    // Jumps know nothing of surcharges and fences, so where there are any, their route is only a
    // proposal. Nor do they know of links, so it must cost less than any route that takes one.
    struct graph unfenced;
    struct points proposal;
    enum { PROPOSAL_NONE, PROPOSAL_TRACING, PROPOSAL_CHECKING, PROPOSAL_STANDS } proposal_state;
    size_t checked; // of its points

    // The sources that the engine has yet to be given, by their lower bounds. An item is the index
    // of an area, or past those, of a piece.
    struct open_list waiting;
    struct {
        ARRAY_OF(struct goal_piece);
    } pieces;
};

// These end the search before, if any. The goal and the graph outlive the search.

// For the cheapest route from `start`, an open position, if one costs no more than the limit. A
// route leads from there to each goal position in the regions. False when memory is short.
bool search_begin_route(struct search *search, const struct goal *goal, struct point start,
                        struct region_set regions, uint64_t cost_limit, int64_t *budget);

// For the costs of all positions in `area` from the goal, or to it, by routes that stay there.
// Without `uses_tables` it suits search_rank_steps().
void search_begin_flood(struct search *search, const struct goal *goal, struct rect area,
                        enum flow flow, bool uses_tables);

// All of these fail only when memory is short.
enum progress search_run(struct search *search, int64_t *budget);

// Of a route, once it has run: NO_COST if there is none.
static inline uint64_t search_cost(const struct search *search) {
    return search->engine->cost;
}

// Extends `route`, which starts out as the start alone, by the canonical route's legs.
enum progress search_trace(struct search *search, struct route *route, int64_t *budget);

// After a backward search, at a position with no first step: the link that the canonical route
// begins with, or NULL if there is no route or it ends there.
const struct link_end *search_first_link(struct search *search, struct point at, int64_t *budget);

// In place of search_run(), on a graph that fits 32 bits: floods until the cost of an open position
// is known. It is NO_COST if that doesn't fit. The next call may ask for another position.
enum progress search_flood_to(struct search *search, struct point at, uint64_t *cost,
                              int64_t *budget);

// In place of search_run(): floods backward, and gives each position of the area, row by row, the
// rank of its first step. `ranks` start out as NO_STEP, and `cursor` as 0. `costs` is NULL, or
// starts out as FIELD_NO_COST and gets their costs likewise.
enum progress search_rank_steps(struct search *search, uint8_t *ranks, uint32_t *costs,
                                size_t *cursor, int64_t *budget);

// Lets go of the tables. Harmless if it is idle.
void search_end(struct search *search);

size_t search_memory(const struct search *search);
void search_trim(struct search *search);
