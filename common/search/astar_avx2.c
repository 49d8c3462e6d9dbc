// The search loop again, compiled for processors with AVX2 and BMI2.
#include "common/search/astar_loop.h"

enum astar_status astar_run_avx2(struct astar *astar, int64_t *budget) {
    return astar_loop(astar, budget);
}
