#include "common/formats/letters.h"

static bool is_letter(char letter) {
    return letter > ' ' && letter <= '~';
}

void letters_init(struct letters *letters, const struct terrain_table *terrains) {
    if (terrains)
        letters->terrains = *terrains;
    else
        terrain_table_init(&letters->terrains);
    for (int letter = 0; letter <= UINT8_MAX; letter++)
        letters->tiles[letter] = (int16_t)tile_from_letter((char)letter);
}

bool letters_check(const char *letter, size_t length, struct problem *problem) {
    if (length == 1 && is_letter(*letter))
        return true;
    return FAIL(problem, PROBLEM_INVALID,
                "\"%.*s\" is not a letter: use one printable ASCII character other than a space",
                (int)MIN(length, 32), letter);
}

bool letters_define(struct letters *letters, const char *letter, size_t letter_length,
                    const char *terrain, size_t terrain_length, enum obstacle obstacle,
                    struct problem *problem) {
    if (!letters_check(letter, letter_length, problem))
        return false;
    int number = terrain_add(&letters->terrains, terrain, terrain_length, problem);
    if (number < 0)
        return false;
    letters->tiles[(uint8_t)*letter] = tile_make(number, obstacle);
    return true;
}

static bool refuse_letter(char letter, size_t column, struct problem *problem) {
    if (is_letter(letter) || letter == ' ')
        return FAIL(problem, PROBLEM_INVALID, "unknown letter '%c' in column %zu", letter, column);
    return FAIL(problem, PROBLEM_INVALID, "unknown letter (byte 0x%02X) in column %zu",
                (uint8_t)letter, column);
}

bool letters_read_row(const struct letters *letters, const char *text, size_t length,
                      struct tiles *tiles, int32_t row, struct problem *problem) {
    size_t width = (size_t)tiles->bounds.width;
    uint8_t *cells = tiles->cells + (size_t)row * width;
    // Letters come before the length, since a character of several bytes upsets both.
    for (size_t x = 0; x < MIN(length, width); x++) {
        int tile = letters->tiles[(uint8_t)text[x]];
        if (tile < 0)
            return refuse_letter(text[x], x + 1, problem);
        cells[x] = (uint8_t)tile;
    }
    if (length != width)
        return FAIL(problem, PROBLEM_INVALID, "the row is %zu wide, but the map's width is %zu",
                    length, width);
    return true;
}
