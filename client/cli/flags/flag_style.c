#include "client/cli/flags/flag_style.h"

#include <stdio.h>

#include "common/flags/zone.h"

// The first that fits a tile is its style.
static const struct look {
    uint32_t flag, colour;
    char letter;
    const char *name;
} LOOKS[] = {
    {FLAG_LOC, 0x6B5B4B, '#', "scenery"},
    {FLAG_FLOOR, 0x5B9BD5, '~', "blocked floor"},
    {FLAG_DECOR, 0x7A9A5A, '"', "decoration"},
    {FLAG_NPC, 0xE3C14B, 'n', "NPC"},
    {FLAG_PLAYER, 0xC58AD6, 'p', "player"},
    {FLAG_ROOF, 0xD9C7A9, ',', "under a roof"},
    {0, 0xDDE8CC, '.', "open"},
};

struct cell flag_style(uint32_t word, bool allocated) {
    if (!allocated)
        return (struct cell){.colour = 0x30343A, .letter = ' '};
    const struct look *look = LOOKS;
    while (look->flag && !(word & look->flag))
        look++;
    struct cell cell = {.colour = look->colour, .letter = look->letter};
    for (int direction = 0; direction < DIRECTION_COUNT; direction++)
        if (word & wall_toward(STEPS[direction]))
            cell.walls |= 1 << direction;
    return cell;
}

void flags_print_key(void) {
    for (size_t i = 0; i < COUNT_OF(LOOKS); i++)
        printf("%c %s  ", LOOKS[i].letter, LOOKS[i].name);
    puts("blank: void");
}
