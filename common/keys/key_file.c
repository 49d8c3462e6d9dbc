#include "common/keys/key_file.h"

#include <stdint.h>
#include <string.h>

#include "common/formats/text.h"

enum { MAX_KEY_FILE_BYTES = 16 << 20 };

// Every five digits stand for 32 bits, so some strings of valid digits are too large.
static bool is_key(struct text word) {
    static const char DIGITS[] =
        "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#";
    if (word.length != KEY_LENGTH || strspn(word.start, DIGITS) != KEY_LENGTH)
        return false;
    uint64_t value = 0;
    for (int i = 0; i < KEY_LENGTH && value <= UINT32_MAX; i++)
        value = (i % 5 ? value * 85 : 0) + (uint64_t)(strchr(DIGITS, word.start[i]) - DIGITS);
    return value <= UINT32_MAX;
}

static bool read_keys(struct text text, struct keys *keys, struct problem *problem) {
    size_t before = keys->count;
    struct lines lines = lines_of(text);
    for (struct text line; lines_next(&lines, &line);) {
        struct text word = text_cut_word(&line);
        if (word.start[0] == ';')
            continue;
        if (!is_key(word))
            return FAIL(problem, PROBLEM_INVALID, "line %zu: expected a key, %d characters of Z85",
                        lines.number, KEY_LENGTH);
        struct key key = {0};
        memcpy(key.text, word.start, KEY_LENGTH);
        if (!ARRAY_PUSH(keys, key))
            return FAIL_NO_MEMORY(problem);
    }
    return keys->count > before || FAIL(problem, PROBLEM_INVALID, "holds no key");
}

bool key_file_read_list(const char *path, struct keys *keys, struct problem *problem) {
    struct file file;
    if (!file_read(path, MAX_KEY_FILE_BYTES, &file, problem))
        return false;
    size_t before = keys->count;
    bool read = read_keys(file.text, keys, problem);
    if (!read) {
        problem_locate(problem, "%s", path);
        keys->count = before;
    }
    file_free(&file);
    return read;
}

bool key_file_read(const char *path, struct key *key, struct problem *problem) {
    struct keys keys = {0};
    bool read = key_file_read_list(path, &keys, problem);
    if (read && keys.count != 1)
        read = FAIL(problem, PROBLEM_INVALID, "%s: holds %zu keys, not one", path, keys.count);
    if (read)
        *key = keys.items[0];
    ARRAY_FREE(&keys);
    return read;
}
