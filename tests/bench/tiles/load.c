// Times opening a flag file of 2,000 map squares against applying the same flags as edits. Both run
// in this process, so the edits pay for no encoding and no socket.
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/base/clock.h"
#include "common/base/random.h"
#include "common/flags/edit.h"
#include "common/flags/file.h"

enum { SQUARES = 2000, SQUARES_ACROSS = 50, ROUNDS = 5 };
enum { EDITS_PER_SQUARE = 2000 }; // a town's square has flags on about that many tiles

static struct problem problem;

static void require(bool condition, const char *complaint) {
    if (!condition) {
        fprintf(stderr, "bench_tile_load: %s\n", complaint);
        exit(2);
    }
}

static void make_square(int square, struct flag_edit *edits) {
    static const enum flag_edit_kind KINDS[] = {FLAG_EDIT_FLOOR, FLAG_EDIT_ROOF, FLAG_EDIT_LOC,
                                                FLAG_EDIT_WALL};
    uint64_t seed = (uint64_t)square;
    for (int i = 0; i < EDITS_PER_SQUARE; i++) {
        edits[i] = flag_edit_of(KINDS[random_between(&seed, 0, COUNT_OF(KINDS) - 1)]);
        edits[i].area.x = square % SQUARES_ACROSS * SQUARE_SIDE + random_between(&seed, 0, 63);
        edits[i].area.y = square / SQUARES_ACROSS * SQUARE_SIDE + random_between(&seed, 0, 63);
        edits[i].angle = random_between(&seed, 0, 3);
        edits[i].block_range = random_between(&seed, 0, 1);
    }
}

// A request for each square. Making up the edits is not timed.
static struct flag_map *apply_edits(int64_t *spent) {
    static struct flag_edit edits[EDITS_PER_SQUARE];
    struct flag_map *map = flag_map_new(NULL, NULL, &problem);
    for (int square = 0; map && square < SQUARES; square++) {
        make_square(square, edits);
        int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        struct flag_map *next = flag_map_edit(map, edits, EDITS_PER_SQUARE, &problem);
        flag_map_release(map);
        map = next;
        *spent += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    }
    require(map, problem.message);
    return map;
}

// With its checksum and every other check.
static struct flag_map *open_file(const char *path, int64_t *spent) {
    int64_t start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    require(file >= 0 && fstat(file, &status) == 0, "can't open the file");
    void *mapping = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, file, 0);
    require(mapping != MAP_FAILED, "can't map the file");
    close(file);
    struct flag_map *map = flag_file_open(mapping, (size_t)status.st_size, &problem);
    *spent += clock_ns(CLOCK_THREAD_CPUTIME_ID) - start;
    require(map, problem.message);
    return map;
}

int main(int argc, char **argv) {
    require(argc == 2, "give me the path of a .flags file to write, which takes 34 MB");
    int64_t editing = INT64_MAX, opening = INT64_MAX;
    for (int round = 0; round < ROUNDS; round++) {
        int64_t edited_in = 0, opened_in = 0;
        struct flag_map *edited = apply_edits(&edited_in);
        require(round > 0 || flag_file_write(edited, argv[1], &problem), problem.message);
        struct flag_map *opened = open_file(argv[1], &opened_in);
        require(flag_map_equal(opened, edited), "the two maps differ");
        flag_map_release(edited);
        flag_map_release(opened);
        editing = MIN(editing, edited_in);
        opening = MIN(opening, opened_in);
    }
    printf("%d squares: %d edits %.1f ms, file %.1f ms, %.1f times faster\n", SQUARES,
           SQUARES * EDITS_PER_SQUARE, (double)editing / NS_PER_MS, (double)opening / NS_PER_MS,
           (double)editing / (double)opening);
    return 0;
}
