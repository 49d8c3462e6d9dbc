#include "common/search/estimate.h"

enum { GROUP_GAP = 4 }; // zones this close share a group, even if there are groups to spare

static int32_t group_for(struct estimate *estimate, struct rect area) {
    int32_t closest = -1, least_gap = INT32_MAX;
    for (uint32_t i = 0; i < estimate->stops.count; i++) {
        struct point gap = rect_gap(estimate->stops.areas[i], area);
        if (gap.x + gap.y < least_gap) {
            least_gap = gap.x + gap.y;
            closest = (int32_t)i;
        }
    }
    if (least_gap <= GROUP_GAP || estimate->stops.count == MAX_GROUPS)
        return closest;
    estimate->stops.areas[estimate->stops.count] = area;
    return (int32_t)estimate->stops.count++;
}

// Zones of one group keep any order: the search only asks whether some zone holds a position.
static int compare_zones(const void *a, const void *b) {
    return ((const struct zone *)a)->group - ((const struct zone *)b)->group;
}

static void gather_groups(struct estimate *estimate, struct zones *zones) {
    estimate->stops.count = 0;
    estimate->stops.around = (struct rect){0};
    for (size_t i = 0; i < zones->count; i++) {
        struct zone *zone = &zones->items[i];
        zone->group = group_for(estimate, zone->area);
        struct rect *area = &estimate->stops.areas[zone->group];
        *area = rect_around(*area, zone->area);
        estimate->stops.around = rect_around(estimate->stops.around, zone->area);
    }
    if (estimate->stops.count > 1)
        qsort(zones->items, zones->count, sizeof *zones->items, compare_zones);
    for (uint32_t group = 0, next = 0; group < estimate->stops.count; group++) {
        estimate->groups[group].first_zone = next;
        while (next < zones->count && zones->items[next].group == (int32_t)group)
            next++;
        estimate->groups[group].end_zone = next;
    }
}

// Dijkstra's algorithm over the leads, from the groups back to the gates.
static void order_leads(struct estimate *estimate) {
    struct lead *leads = estimate->leads;
    for (uint32_t settled = 0; settled + 1 < estimate->lead_count; settled++) {
        uint32_t first = MAX(settled + 1, estimate->stops.count), best = first;
        for (uint32_t i = first; i < estimate->lead_count; i++) {
            const struct beacon *gate = leads[i].beacon;
            uint64_t onward =
                leads[settled].onward +
                estimate_between(estimate, estimate->landmarks, gate->area, gate->low, gate->high,
                                 gate->most_potential, leads[settled].beacon);
            leads[i].onward = MIN(leads[i].onward, onward);
            if (leads[i].onward < leads[best].onward)
                best = i;
        }
        if (best != first) {
            struct lead lead = leads[best];
            leads[best] = leads[first];
            leads[first] = lead;
        }
    }
}

void estimate_init(struct estimate *estimate, struct goal *goal, const struct scene *scene,
                   struct region_set regions, int64_t *budget) {
    estimate->goal = goal;
    estimate->landmarks = goal->threatened.count ? NULL : scene->landmarks;
    estimate->least = least_steps(&scene->board);
    gather_groups(estimate, &goal->zones);
    estimate->lead_count = 0;
    for (uint32_t i = 0; i < estimate->stops.count; i++) {
        struct beacon *beacon = &estimate->groups[i].beacon;
        *budget -= beacon_init(beacon, estimate->stops.areas[i], estimate->landmarks, &scene->board,
                               regions);
        estimate->leads[estimate->lead_count++] = (struct lead){beacon, 0};
    }
    for (size_t i = 0; estimate->landmarks && i < scene->gates.count; i++)
        estimate->leads[estimate->lead_count++] = (struct lead){scene->gates.items[i], UINT64_MAX};
    order_leads(estimate);
    *budget -= (int64_t)(goal->zones.count + scene->gates.count);
}

bool estimate_is_goal(const struct estimate *estimate, struct point at, int64_t *budget) {
    for (uint32_t i = 0; i < estimate->stops.count; i++) {
        const struct group *group = &estimate->groups[i];
        if (!rect_contains(estimate->stops.areas[i], at))
            continue;
        *budget -= (group->end_zone - group->first_zone) / 8;
        for (uint32_t zone = group->first_zone; zone < group->end_zone; zone++)
            if (goal_is_met(estimate->goal, &estimate->goal->zones.items[zone], at, budget))
                return true;
    }
    return false;
}

uint64_t estimate_escape(const struct estimate *estimate, struct point at) {
    const struct rects *threatened = &estimate->goal->threatened;
    int32_t steps = 0;
    for (size_t i = 0; i < threatened->count; i++) {
        struct rect danger = threatened->items[i];
        int32_t across = MIN(at.x - danger.x + 1, danger.x + danger.width - at.x);
        int32_t down = MIN(at.y - danger.y + 1, danger.y + danger.height - at.y);
        steps = MAX(steps, MIN(across, down));
    }
    return (uint64_t)steps * estimate->least.straight;
}
