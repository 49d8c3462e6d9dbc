#include "common/map/image_header.h"

#include <string.h>
#include <unistd.h>

#include "common/cache/image_part.h"
#include "common/grid/map_passages.h"

static bool read_passages(const struct image_header *header, struct tiles *tiles,
                          struct problem *problem) {
    if (!check_passage_count(header->passage_count, problem))
        return false;
    const struct passage *items =
        image_part((struct image){(void *)header, header->size}, header->passages_offset,
                   header->passage_count * sizeof *items);
    return items ? tiles_borrow_passages(tiles, items, header->passage_count, problem)
                 : FAIL(problem, PROBLEM_INVALID, "the image's links and fences lie outside it");
}

bool image_read_tiles(const void *image, size_t size, struct tiles *tiles, struct hash *content,
                      struct problem *problem) {
    const struct image_header *header = image;
    if (size < sizeof *header || memcmp(header->magic, IMAGE_MAGIC, sizeof header->magic) != 0)
        return FAIL(problem, PROBLEM_INVALID, "it is not a map image");
    if (header->version != IMAGE_VERSION)
        return FAIL(problem, PROBLEM_INVALID, "the image is from another release");
    if (header->size != size)
        return FAIL(problem, PROBLEM_INVALID, "the image is not of the size that it declares");
    if (!tiles_check_bounds(header->bounds, problem))
        return false;

    tiles->bounds = header->bounds;
    tiles->terrains = header->terrains;
    if (header->cells_offset > size || tiles_count(tiles) > size - header->cells_offset)
        return FAIL(problem, PROBLEM_INVALID, "the image's tiles lie outside it");
    tiles->cells = (uint8_t *)image + header->cells_offset;
    tiles->passages = NULL;
    if (!tiles_check(tiles, problem) || !read_passages(header, tiles, problem))
        return false;
    *content = tiles_hash(tiles);
    if (hash_equal(*content, header->content))
        return true;
    tiles_free_passages(tiles);
    return FAIL(problem, PROBLEM_INVALID, "the image's tiles are damaged");
}

bool image_file_is_trusted(const struct stat *file, uid_t folder_owner) {
    bool known_owner = !file->st_uid || file->st_uid == geteuid() || file->st_uid == folder_owner;
    return S_ISREG(file->st_mode) && known_owner && !(file->st_mode & (S_IWGRP | S_IWOTH));
}
