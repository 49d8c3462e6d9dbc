// The kind of unit that a command asks about: --profile and --explosives.
#pragma once

#include <wend/wend.h>

#include "client/cli/options.h"
#include "common/grid/profile.h"

// All zero is a walker. It points into itself, so it can't be copied.
struct unit_kind {
    bool explosives;
    const char *name;
    const struct wend_profile *inline_profile; // NULL if there is a name

    struct profile checked; // what `inline_profile` is made of
    struct wend_profile profile;
    struct wend_cost costs[MAX_TERRAINS];
};

#define PROFILE_OPTION(chosen)                                                                     \
    OPTION("--profile", "P", option_read_profile, struct unit_kind, chosen,                        \
           "walker (the default), robot, vehicle, westward or a configured name; or inline, like " \
           "size=2,moves=4,open=10,road=4:6 or the protocol's form in JSON")
#define UNIT_OPTIONS(chosen)                                                                       \
    PROFILE_OPTION(chosen),                                                                        \
        OPTION_SWITCH("--explosives", &(chosen)->explosives, "breakable obstacles don't block")

option_reader option_read_profile;

// Takes a name or either inline form. A name is borrowed.
bool unit_set_profile(struct unit_kind *unit, const char *text, struct problem *problem);

// As an inline one.
void unit_copy_profile(struct unit_kind *unit, const struct profile *profile);

// A find for this unit, with nothing else set. It borrows from the unit.
static inline struct wend_query unit_query(const struct unit_kind *unit) {
    return (struct wend_query){.struct_size = sizeof(struct wend_query),
                               .profile = unit->name,
                               .inline_profile = unit->inline_profile,
                               .explosives = unit->explosives};
}

// The world as this unit sees it.
const struct wend_view *unit_view(const struct unit_kind *unit, struct wend_world *world,
                                  struct problem *problem);
