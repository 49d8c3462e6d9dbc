// Queries that are answered at once, by the service's solver on a world's local copy.
#pragma once

// What a world keeps for wend_ask(): a solver, and the latest result.
struct asker;

void asker_free(struct asker *asker);
