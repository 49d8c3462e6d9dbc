// The unit types of the Zod Engine.
#include <string.h>

#include "client/motion/breed.h"

#define PIXEL (WEND_TILE / 16)

static const struct wend_terrain_speed TERRAIN_SPEEDS[] = {
    {"road", 1689}, {"bridge", 1689}, {"water", 700}, {"swamp", 700}};

#define TYPE(name_, profile_, pixels, stamina, explosive_, ...)                                    \
    {                                                                                              \
        .struct_size = sizeof(struct wend_unit_type), .name = (name_), .profile = (profile_),      \
        .terrain_speeds = TERRAIN_SPEEDS, .terrain_speed_count = COUNT_OF(TERRAIN_SPEEDS),         \
        .speed = PIXEL * (pixels), .stamina_ms = (stamina), .explosive = (explosive_), __VA_ARGS__ \
    }
#define ROBOT(name, pixels, stamina, explosive, squad)                                             \
    TYPE(name, "robot", pixels, stamina, explosive, .boards = true, .squad_size = (squad))
#define VEHICLE(name, pixels, stamina, explosive)                                                  \
    TYPE(name, "vehicle", pixels, stamina, explosive, .boardable = true)
#define CANNON(name, explosive) TYPE(name, "vehicle", 0, 0, explosive, .boardable = false)

static const struct wend_unit_type PRESETS[] = {
    ROBOT("grunt", 14, 11143, false, 3),
    ROBOT("sniper", 14, 13371, false, 3),
    ROBOT("laser", 14, 12629, false, 4),
    ROBOT("psycho", 12, 13000, false, 3),
    ROBOT("pyro", 12, 13000, false, 4),
    ROBOT("tough", 12, 6500, true, 2),
    VEHICLE("jeep", 17, 9176, false),
    VEHICLE("light_tank", 14, 11143, true),
    TYPE("apc", "vehicle", 14, 11143, true, .boardable = false),
    VEHICLE("crane", 14, 0, false),
    VEHICLE("medium_tank", 12, 13867, true),
    VEHICLE("heavy_tank", 9, 14560, true),
    VEHICLE("missile_launcher", 6, 17333, true),
    CANNON("gatling", false),
    CANNON("gun", true),
    CANNON("howitzer", true),
    CANNON("missile_cannon", true),
};

const struct wend_unit_type *preset_find(const char *name) {
    for (size_t i = 0; i < COUNT_OF(PRESETS); i++)
        if (strcmp(name, PRESETS[i].name) == 0)
            return &PRESETS[i];
    return NULL;
}

bool wend_unit_type_preset(const char *name, struct wend_unit_type *type) {
    const struct wend_unit_type *preset = preset_find(name);
    size_t size = type->struct_size;
    if (!preset || size <= sizeof size)
        return false;
    memset(type, 0, size);
    memcpy(type, preset, MIN(size, sizeof *preset));
    type->struct_size = size;
    return true;
}
