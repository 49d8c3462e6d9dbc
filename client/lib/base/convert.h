// Between the public types and those of common/.
#pragma once

#include <string.h>
#include <wend/tile.h>
#include <wend/wend.h>

#include "common/grid/profile.h"
#include "common/grid/tiles.h"

static inline struct point point_from(struct wend_point point) {
    return (struct point){point.x, point.y};
}

static inline struct rect rect_from(struct wend_rect rect) {
    return (struct rect){rect.x, rect.y, rect.width, rect.height};
}

static inline struct wend_point public_point(struct point point) {
    return (struct wend_point){point.x, point.y};
}

static inline struct wend_rect public_rect(struct rect rect) {
    return (struct wend_rect){rect.x, rect.y, rect.width, rect.height};
}

static inline struct rect rect_of_place(struct wend_tile_place place) {
    return (struct rect){place.x, place.z, place.width ? place.width : 1,
                         place.length ? place.length : 1};
}

enum wend_code public_code(enum problem_code code);

// `error` may be NULL. Returns NULL, for `return report(error, &problem)`.
void *report(struct wend_error *error, const struct problem *problem);
void *report_no_memory(struct wend_error *error);

// Copies a struct that begins with `struct_size`, from a program built against any release. Fields
// that the program doesn't have become zero, and one that this release doesn't have must be zero.
// NULL is all zero.
bool copy_sized(void *copy, size_t size, const void *given, const char *name,
                struct problem *problem);

// Likewise for a struct that ends in reserved bytes. A later release may put fields there.
#define COPY_SIZED_UP_TO(reserved, type, copy, given, problem)                                     \
    (memset((copy)->reserved, 0, sizeof(copy)->reserved),                                          \
     copy_sized(copy, offsetof(struct type, reserved), given, #type, problem))

// Refuses a list that has a count and no items.
bool check_list(const void *items, size_t count, const char *name, struct problem *problem);

// Likewise, and a NULL among them.
bool check_texts(const char *const *texts, size_t count, const char *name, struct problem *problem);

// Refuses a value of a public enum that is not from 0 up to, but not including, `count`.
bool check_choice(int value, int count, const char *name, struct problem *problem);

// Refuses a profile that is given both by name and inline.
bool check_one_profile(const char *name, const struct wend_profile *definition,
                       struct problem *problem);

bool profile_from(const struct wend_profile *given, struct profile *profile,
                  struct problem *problem);

// Copies a game's map, and checks all but its name and its letters.
bool map_from(const struct wend_map *given, struct wend_map *map, struct problem *problem);

// What a letter's fields stand for, with their defaults.
static inline const char *terrain_of(const struct wend_letter *letter) {
    return letter->terrain ? letter->terrain : TERRAIN_NAMES[TERRAIN_OPEN];
}

static inline enum obstacle obstacle_of(const struct wend_letter *letter) {
    return (enum obstacle)(letter->obstacle ? letter->obstacle - WEND_OBSTACLE_NONE : 0);
}
