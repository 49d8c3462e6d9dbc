#include "common/formats/text.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool starts_with(struct text text, const char *prefix) {
    return text.length >= strlen(prefix) && memcmp(text.start, prefix, strlen(prefix)) == 0;
}

// Looks before it opens, since to open a pipe or a device can hang or have effects.
static bool open_regular(const char *path, size_t limit, int *descriptor, size_t *size,
                         struct problem *problem) {
    struct stat status;
    if (stat(path, &status) != 0)
        return FAIL(problem, PROBLEM_INVALID, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return FAIL(problem, PROBLEM_INVALID, "is %s",
                    S_ISDIR(status.st_mode) ? "a folder, not a file" : "not a regular file");
    *descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*descriptor < 0 || fstat(*descriptor, &status) != 0) // it may have been replaced since
        return FAIL(problem, PROBLEM_INVALID, "%s", strerror(errno));
    *size = (size_t)status.st_size;
    return *size <= limit ||
           FAIL(problem, PROBLEM_TOO_LARGE, "has %zu bytes; the limit is %zu", *size, limit);
}

static bool read_all(int descriptor, size_t size, struct file *file, struct problem *problem) {
    size_t done = 0;
    file->memory = malloc(size + 1);
    if (!file->memory)
        return FAIL_NO_MEMORY(problem);
    for (ssize_t got; done < size && (got = read(descriptor, file->memory + done, size - done));) {
        if (got > 0)
            done += (size_t)got;
        else if (errno != EINTR)
            return FAIL(problem, PROBLEM_INVALID, "%s", strerror(errno));
    }
    file->memory[done] = '\0';
    file->text = (struct text){file->memory, done};
    return true;
}

// Spreadsheets and Windows shells save text as UTF-16.
static bool convert_utf16(struct file *file, struct problem *problem) {
    size_t left = file->text.length, room = left / 2 * 3;
    char *from = file->memory, *utf8 = calloc(room + 1, 1), *to = utf8;
    if (!utf8)
        return FAIL_NO_MEMORY(problem);
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    bool opened = (intptr_t)converter != -1;
    bool converted = opened && iconv(converter, &from, &left, &to, &room) != SIZE_MAX;
    if (opened)
        iconv_close(converter);
    free(file->memory);
    *file = (struct file){utf8, {utf8, (size_t)(to - utf8)}, .was_utf16 = true};
    return converted || FAIL(problem, PROBLEM_INVALID, "is broken UTF-16; save it as UTF-8");
}

static bool drop_byte_order_mark(struct file *file, struct problem *problem) {
    if (starts_with(file->text, "\xFF\xFE") || starts_with(file->text, "\xFE\xFF"))
        return convert_utf16(file, problem);
    if (starts_with(file->text, "\xEF\xBB\xBF"))
        file->text = text_after(file->text, 3);
    return true;
}

bool file_read(const char *path, size_t limit, struct file *file, struct problem *problem) {
    *file = (struct file){0};
    int descriptor = -1;
    size_t size;
    bool ok = open_regular(path, limit, &descriptor, &size, problem) &&
              read_all(descriptor, size, file, problem) && drop_byte_order_mark(file, problem);
    if (descriptor >= 0)
        close(descriptor);
    if (!ok) {
        file_free(file);
        problem_locate(problem, "%s", path);
    }
    return ok;
}

void file_free(struct file *file) {
    free(file->memory);
    *file = (struct file){0};
}

char *path_beside(const char *from, const char *path) {
    int folder_length = path[0] == '/' ? 0 : (int)(path_file_name(from) - from);
    char *joined;
    return asprintf(&joined, "%.*s%s", folder_length, from, path) < 0 ? NULL : joined;
}

const char *path_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_extension(const char *path) {
    const char *name = path_file_name(path), *dot = strrchr(name, '.');
    return dot && dot != name ? dot : name + strlen(name);
}

struct lines lines_of(struct text text) {
    return (struct lines){.rest = text,
                          .ending = memchr(text.start, '\n', text.length) ? '\n' : '\r'};
}

bool lines_next(struct lines *lines, struct text *line) {
    while (lines->rest.length) {
        *line = text_cut(&lines->rest, lines->ending);
        lines->number++;
        while (line->length && line->start[line->length - 1] == '\r')
            line->length--;
        if (text_trim(*line).length ||
            (lines->tabs_count && memchr(line->start, '\t', line->length)))
            return true;
    }
    return false;
}

struct text text_of(const char *string) {
    return (struct text){string, strlen(string)};
}

static bool is_space(char letter) {
    return letter == ' ' || (letter >= '\t' && letter <= '\r');
}

struct text text_trim(struct text text) {
    while (text.length && is_space(text.start[0]))
        text = text_after(text, 1);
    while (text.length && is_space(text.start[text.length - 1]))
        text.length--;
    return text;
}

struct text text_after(struct text text, size_t skipped) {
    assert(skipped <= text.length);
    return (struct text){text.start + skipped, text.length - skipped};
}

struct text text_cut(struct text *rest, char separator) {
    const char *end = memchr(rest->start, separator, rest->length);
    struct text before = {rest->start, end ? (size_t)(end - rest->start) : rest->length};
    *rest = text_after(*rest, before.length + (end != NULL));
    return before;
}

struct text text_cut_word(struct text *rest) {
    *rest = text_trim(*rest);
    struct text word = {rest->start, 0};
    while (word.length < rest->length && !is_space(word.start[word.length]))
        word.length++;
    *rest = text_after(*rest, word.length);
    return word;
}

struct text text_cut_item(struct text *rest) {
    while (rest->length && (is_space(rest->start[0]) || rest->start[0] == ','))
        *rest = text_after(*rest, 1);
    struct text ahead = *rest, word = text_cut_word(&ahead), item = text_cut(&word, ',');
    *rest = text_after(*rest, item.length);
    return item;
}

static bool same_text(struct text a, struct text b) {
    return a.length == b.length && strncasecmp(a.start, b.start, a.length) == 0;
}

bool text_is_like(struct text text, const char *string) {
    return same_text(text, text_of(string));
}

bool text_is_among(struct text text, const char *words) {
    for (struct text rest = text_of(words); rest.length;)
        if (same_text(text, text_cut(&rest, ' ')))
            return true;
    return false;
}

static pthread_once_t c_locale_once = PTHREAD_ONCE_INIT;
static locale_t c_locale; // whatever the locale of a game that embeds the service

static void make_c_locale(void) {
    c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    assert(c_locale); // it is built in, and needs no memory
}

bool text_to_number(struct text text, double *number) {
    char digits[MAX_NUMBER_LENGTH + 1], *end;
    if (text.length == 0 || text.length > MAX_NUMBER_LENGTH)
        return false;
    *(char *)mempcpy(digits, text.start, text.length) = '\0';
    // strtod() would also take spaces, hexadecimal, "inf" and "nan".
    if (strspn(digits, "0123456789+-.eE") != text.length)
        return false;
    pthread_once(&c_locale_once, make_c_locale);
    *number = strtod_l(digits, &end, c_locale) + 0.0; // which turns -0 into 0
    return !*end && isfinite(*number);
}

bool text_to_int32(struct text text, int32_t *number) {
    double value;
    if (!text_to_number(text, &value) || value != floor(value) || value < INT32_MIN ||
        value > INT32_MAX)
        return false;
    *number = (int32_t)value;
    return true;
}
