#include "common/grid/extra_costs.h"

#include <string.h>

enum { PAGE_TILES = PAGE_SIDE * PAGE_SIDE };

static struct cost_patch *retain_patch(struct cost_patch *patch) {
    if (patch)
        refcount_retain(&patch->owners);
    return patch;
}

static void release_patch(struct cost_patch *patch) {
    if (patch && refcount_release(&patch->owners))
        quota_free(patch);
}

struct extra_costs *extra_costs_draft(const struct extra_costs *before, const struct tiles *base,
                                      struct quota *quota, struct problem *problem) {
    uint32_t count = chunk_count(base);
    struct extra_costs *draft =
        quota_alloc(quota, sizeof *draft + count * sizeof(struct cost_patch *), problem);
    if (!draft)
        return NULL;
    *draft = (struct extra_costs){.owners = 1, .chunk_count = count};
    for (uint32_t i = 0; before && i < count; i++)
        draft->patches[i] = retain_patch(before->patches[i]);
    return draft;
}

void extra_costs_replace(struct extra_costs *draft, uint32_t chunk, struct cost_patch *patch) {
    release_patch(draft->patches[chunk]);
    draft->patches[chunk] = patch;
}

void extra_costs_finish(struct extra_costs *draft) {
    for (uint32_t i = 0; i < draft->chunk_count; i++) {
        const struct cost_patch *patch = draft->patches[i];
        draft->most = patch ? MAX(draft->most, patch->most) : draft->most;
        draft->paid_pages += patch ? patch->paid_pages : 0;
    }
}

struct extra_costs *extra_costs_retain(struct extra_costs *costs) {
    if (costs)
        refcount_retain(&costs->owners);
    return costs;
}

void extra_costs_release(struct extra_costs *costs) {
    if (!costs || !refcount_release(&costs->owners))
        return;
    for (uint32_t i = 0; i < costs->chunk_count; i++)
        release_patch(costs->patches[i]);
    quota_free(costs);
}

// ---- Patches

union cost_patch_buffer {
    struct cost_patch patch;
    uint8_t bytes[sizeof(struct cost_patch) + PAGES_PER_CHUNK * PAGE_TILES * sizeof(uint32_t)];
};

static void read_page(const struct cost_patch *patch, struct rect page, uint32_t *costs) {
    uint32_t level;
    const uint32_t *stored = cost_patch_page(patch, (struct point){page.x, page.y}, &level);
    if (stored)
        memcpy(costs, stored, PAGE_TILES * sizeof *costs);
    for (int i = 0; !stored && i < PAGE_TILES; i++)
        costs[i] = level;
}

// Makes `costs`, which lie just past the patch's `*count` pages, its page of that number.
static void keep_page(struct cost_patch *patch, uint32_t number, const uint32_t *costs,
                      uint8_t *count) {
    uint32_t most = 0, differences = 0;
    for (int i = 0; i < PAGE_TILES; i++) {
        most = MAX(most, costs[i]);
        differences |= costs[i] ^ costs[0];
    }
    patch->most = MAX(patch->most, most);
    patch->paid_pages += most != 0;
    if (differences)
        patch->slots[number / PAGES_ACROSS][number % PAGES_ACROSS] = ++*count;
    else
        patch->levels[number / PAGES_ACROSS][number % PAGES_ACROSS] = most;
}

static bool is_same(const struct cost_patch *a, const struct cost_patch *b, size_t page_count) {
    return a && memcmp(a->slots, b->slots, sizeof a->slots) == 0 &&
           memcmp(a->levels, b->levels, sizeof a->levels) == 0 &&
           memcmp(a->pages, b->pages, page_count * sizeof *a->pages) == 0;
}

bool cost_patch_rewrite(struct cost_patch **patch, struct cost_patch *before,
                        struct cost_patch *like, struct rect window, const uint32_t *rows,
                        size_t stride, struct quota *quota, struct problem *problem) {
    union cost_patch_buffer buffer;
    struct cost_patch *made = memset(&buffer, 0, sizeof *made);
    uint8_t count = 0;
    struct rect chunk = {window.x & -CHUNK_SIDE, window.y & -CHUNK_SIDE, CHUNK_SIDE, CHUNK_SIDE};
    for (uint32_t number = 0; number < PAGES_PER_CHUNK; number++) {
        struct rect page = page_of_chunk(chunk, number);
        struct rect part = rect_overlap(page, window);
        uint32_t level;
        if (rect_is_empty(part) &&
            !cost_patch_page(before, (struct point){page.x, page.y}, &level) && !level)
            continue;
        uint32_t *costs = &made->pages[count][0][0];
        read_page(before, page, costs);
        for (int32_t y = part.y; part.width > 0 && y < part.y + part.height; y++)
            memcpy(&costs[(y - page.y) * PAGE_SIDE + part.x - page.x],
                   &rows[(size_t)(y - window.y) * stride + (size_t)(part.x - window.x)],
                   (size_t)part.width * sizeof *costs);
        keep_page(made, number, costs, &count);
    }
    *patch = retain_patch(is_same(before, made, count) ? before
                          : is_same(like, made, count) ? like
                                                       : NULL);
    if (*patch || !made->most)
        return true;
    size_t size = sizeof *made + count * sizeof *made->pages;
    if (!(*patch = quota_alloc(quota, size, problem)))
        return false;
    memcpy(*patch, made, size);
    atomic_init(&(*patch)->owners, 1);
    return true;
}

// ---- Differences

static bool pages_differ(const struct cost_patch *was, const struct cost_patch *is,
                         struct point at) {
    uint32_t level_was, level_is;
    const uint32_t *before = cost_patch_page(was, at, &level_was);
    const uint32_t *after = cost_patch_page(is, at, &level_is);
    return before && after ? memcmp(before, after, PAGE_TILES * sizeof *after) != 0
                           : before || after || level_was != level_is;
}

bool cost_diff_next(struct cost_diff *diff, struct rect *dearer, struct rect *cheaper) {
    uint32_t count = diff->before == diff->after ? 0 : chunk_count(diff->base);
    while (diff->chunk < count && extra_costs_patch(diff->before, diff->chunk) ==
                                      extra_costs_patch(diff->after, diff->chunk))
        diff->chunk++;
    if (diff->chunk >= count)
        return false;
    const struct cost_patch *was = extra_costs_patch(diff->before, diff->chunk);
    const struct cost_patch *is = extra_costs_patch(diff->after, diff->chunk);
    struct rect page = page_of_chunk(chunk_rect(diff->base, diff->chunk), diff->page);
    diff->page = (diff->page + 1) % PAGES_PER_CHUNK;
    diff->chunk += diff->page == 0;

    *dearer = *cheaper = (struct rect){0};
    if (!pages_differ(was, is, (struct point){page.x, page.y}))
        return true;
    uint32_t before[PAGE_TILES], after[PAGE_TILES];
    read_page(was, page, before);
    read_page(is, page, after);
    for (int32_t i = 0; i < PAGE_TILES; i++) {
        struct rect *changed = after[i] > before[i] ? dearer : cheaper;
        if (after[i] != before[i])
            *changed = rect_around(
                *changed, (struct rect){page.x + i % PAGE_SIDE, page.y + i / PAGE_SIDE, 1, 1});
    }
    return true;
}
