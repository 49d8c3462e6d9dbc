#include "service/session/workspace.h"

struct workspace *workspace_new(void) {
    struct workspace *workspace = calloc(1, sizeof *workspace);
    if (!workspace)
        return NULL;
    workspace->zone = msgpack_zone_new(MSGPACK_ZONE_CHUNK_SIZE);
    workspace->solver = solver_new();
    if (workspace->zone && workspace->solver)
        return workspace;
    workspace_free(workspace);
    return NULL;
}

void workspace_free(struct workspace *workspace) {
    if (!workspace)
        return;
    flag_answer_free(&workspace->flag_answer);
    solver_free(workspace->solver);
    msgpack_zone_free(workspace->zone);
    free(workspace);
}

void workspace_clear(struct workspace *workspace) {
    solver_end(workspace->solver);
    msgpack_zone_clear(workspace->zone);
}

void *workspace_alloc(struct workspace *workspace, size_t count, size_t item_size,
                      struct problem *problem) {
    // msgpack-c aligns a block only if the blocks before it had sizes that keep the alignment.
    size_t words = (count * item_size + sizeof(uint64_t) - 1) / sizeof(uint64_t);
    void *memory = msgpack_zone_malloc(workspace->zone, words * sizeof(uint64_t));
    if (!memory)
        (void)FAIL_NO_MEMORY(problem);
    return memory;
}
