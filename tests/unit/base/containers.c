// The containers, each against a plain array.
#include <string.h>

#include "common/base/hash_table.h"
#include "common/base/heap.h"
#include "common/base/index_set.h"
#include "common/base/list.h"
#include "common/base/open_list.h"
#include "common/base/random.h"
#include "common/base/slab_array.h"
#include "tests/support/testing.h"

enum { ITEMS = 200, STEPS = 20000 };

struct item {
    struct heap_node node;
    struct hash_node entry;
    struct list_node in_list;
    int64_t key;
    bool is_in;
};

// Adds, changes or removes one item in the array, and returns it.
static struct item *change_one(struct item *items, uint64_t *seed) {
    struct item *item = &items[random_between(seed, 0, ITEMS - 1)];
    item->is_in = random_between(seed, 0, 2) > 0;
    item->key = random_between(seed, -50, 50);
    return item;
}

static void heap_keeps_the_least_on_top(void **state) {
    (void)state;
    struct item items[ITEMS] = {0};
    struct heap heap = {0};
    uint64_t seed = 1;
    assert_true(ARRAY_RESERVE(&heap, ITEMS));
    for (int step = 0; step < STEPS; step++) {
        struct item *item = change_one(items, &seed);
        if (item->is_in)
            heap_set(&heap, &item->node, item->key);
        else
            heap_remove(&heap, &item->node);
        int64_t least = INT64_MAX;
        size_t count = 0;
        for (item = items; item < items + ITEMS; item++) {
            count += item->is_in;
            least = item->is_in ? MIN(least, item->key) : least;
        }
        assert_int_equal(heap.count, count);
        if (count)
            assert_int_equal(CONTAINER_OF(heap.items[0].node, struct item, node)->key, least);
    }
    ARRAY_FREE(&heap);
}

static void hash_table_finds_all_with_a_hash(void **state) {
    (void)state;
    struct item items[ITEMS] = {0};
    struct hash_table lookup = {0};
    uint64_t seed = 2;
    for (int step = 0; step < STEPS; step++) {
        struct item *item = change_one(items, &seed);
        hash_table_remove(&lookup, &item->entry);
        uint64_t hash = (uint64_t)item->key * 64; // so that different hashes share buckets
        assert_true(!item->is_in || hash_table_add(&lookup, &item->entry, hash));
        int alike = 0, all = 0;
        for (int i = 0; i < ITEMS; i++) {
            all += items[i].is_in;
            alike += items[i].is_in && items[i].key == item->key;
        }
        for (struct hash_node *at = hash_table_find(&lookup, hash); at;
             at = hash_table_find_next(at))
            alike--;
        for (struct hash_node *at = NULL; (at = hash_table_next(&lookup, at));)
            all--;
        assert_true(alike == 0 && all == 0);
    }
    hash_table_free(&lookup);
}

static void lists_join_in_order(void **state) {
    (void)state;
    struct item items[5] = {0};
    struct list front, middle, back;
    list_init(&front);
    list_init(&middle);
    list_init(&back);
    list_append(&front, &items[0].in_list);
    list_append(&middle, &items[2].in_list);
    list_prepend(&middle, &items[1].in_list);
    list_append(&back, &items[4].in_list);
    list_append(&back, &items[3].in_list);
    list_remove(&items[4].in_list);
    list_remove(&items[4].in_list);
    list_prepend_all(&middle, &front);
    list_append_all(&middle, &back);
    list_append_all(&middle, &back);
    assert_ptr_equal(list_last(&middle), &items[3].in_list);
    for (int i = 0; i < 4; i++)
        assert_ptr_equal(list_take(&middle), &items[i].in_list);
    assert_true(list_is_empty(&front) && list_is_empty(&back) && !list_take(&middle));
}

static void index_set_numbers_keys_in_order(void **state) {
    (void)state;
    struct index_set set = {0};
    uint64_t seed = 3;
    for (int round = 0; round < 20; round++) {
        uint32_t numbers[STEPS], count = 0;
        memset(numbers, UINT8_MAX, sizeof numbers);
        assert_true(index_set_clear(&set));
        for (int64_t left = random_between(&seed, 1, round % 2 ? 20 : STEPS); left > 0; left--) {
            uint64_t key = (uint64_t)random_between(&seed, 0, STEPS - 1);
            assert_int_equal(index_set_find(&set, key << 16), numbers[key]);
            numbers[key] = numbers[key] == NOT_IN_SET ? count++ : numbers[key];
            assert_int_equal(index_set_add(&set, key << 16), numbers[key]);
        }
    }
    index_set_free(&set);
}

static void open_list_gives_the_least_first(void **state) {
    (void)state;
    struct open_list list = {0};
    int counts[ITEMS] = {0};
    uint64_t seed = 4;
    for (int step = 0; step < STEPS; step++) {
        uint32_t key = (uint32_t)random_between(&seed, 0, ITEMS - 1), least = 0;
        assert_true(open_list_push(&list, key, ~key));
        counts[key]++;
        if (random_between(&seed, 0, 2) == 0)
            continue;
        while (!counts[least])
            least++;
        counts[least]--;
        assert_int_equal(open_list_least(&list), least);
        assert_int_equal(open_list_pop(&list).item, ~least);
    }
    ARRAY_FREE(&list);
}

static void slab_array_never_moves_an_item(void **state) {
    (void)state;
    struct slab_array array = {0};
    int64_t *items[ITEMS];
    for (int64_t i = 0; i < ITEMS; i++) {
        if (!(items[i] = slab_array_add(&array, sizeof i)))
            abort();
        *items[i] = i;
    }
    for (int64_t i = 0; i < ITEMS; i++) {
        assert_ptr_equal(slab_array_at(&array, (size_t)i, sizeof i), items[i]);
        assert_int_equal(*items[i], i);
    }
    array.count = 0;
    assert_ptr_equal(slab_array_add(&array, sizeof **items), items[0]);
    slab_array_free(&array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(heap_keeps_the_least_on_top),
        cmocka_unit_test(hash_table_finds_all_with_a_hash),
        cmocka_unit_test(lists_join_in_order),
        cmocka_unit_test(index_set_numbers_keys_in_order),
        cmocka_unit_test(open_list_gives_the_least_first),
        cmocka_unit_test(slab_array_never_moves_an_item),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
