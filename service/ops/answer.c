#include "service/ops/answer.h"

#include "common/wire/codecs.h"
#include "service/stats.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a field's costs go as they lie");

// As [INDEX, ID] for a route, and as [X, Y, ID] for a field. With none there is no such field.
static void pack_links(struct record reply, const struct answer *answer, bool of_field) {
    if (!answer->links.count)
        return;
    struct packer *packer = record_key(reply, "links");
    pack_array(packer, answer->links.count);
    for (size_t i = 0; i < answer->links.count; i++) {
        int64_t index = (int64_t)answer->links.items[i].index;
        pack_array(packer, of_field ? 3 : 2);
        if (of_field)
            pack_int(packer, answer->rect.x + index % answer->rect.width);
        pack_int(packer, of_field ? answer->rect.y + index / answer->rect.width : index);
        pack_unsigned(packer, answer->links.items[i].id);
    }
}

static struct verdict pack_route(struct record reply, const struct query *query,
                                 const struct answer *answer) {
    pack_text(record_key(reply, "stage"), STAGE_NAMES[answer->stage]);
    if (answer->reason != REASON_NONE)
        pack_text(record_key(reply, "reason"), REASON_NAMES[answer->reason]);
    if (answer->outcome == OUTCOME_NO_PATH)
        return (struct verdict){STATUS_NO_PATH, (int)answer->stage};

    pack_points(record_key(reply, "path"), answer->path.items, answer->path.count);
    pack_unsigned(record_key(reply, "cost"), answer->cost);
    pack_links(reply, answer, false);
    if (query->explosives)
        pack_points(record_key(reply, "obstacles"), answer->obstacles.items,
                    answer->obstacles.count);
    if (answer->target >= 0)
        pack_int(record_key(reply, "target"), answer->target);
    if (answer->moved)
        pack_bool(record_key(reply, "moved"), true);
    return (struct verdict){answer->outcome == OUTCOME_OK ? STATUS_OK : STATUS_PARTIAL,
                            (int)answer->stage};
}

static void pack_reached(struct packer *packer, const struct reached *tiles, size_t count) {
    pack_array(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_array(packer, 3);
        pack_int(packer, tiles[i].at.x);
        pack_int(packer, tiles[i].at.y);
        pack_unsigned(packer, tiles[i].cost);
    }
}

static void pack_costs(struct packer *packer, const uint64_t *costs, size_t rows, size_t columns) {
    pack_array(packer, rows);
    for (size_t row = 0; row < rows; row++) {
        pack_array(packer, columns);
        for (size_t column = 0; column < columns; column++, costs++) {
            if (*costs == NO_ROUTE)
                pack_nil(packer);
            else
                pack_unsigned(packer, *costs);
        }
    }
}

struct verdict pack_answer(struct record reply, const struct query *query,
                           const struct answer *answer) {
    if (query->with_work)
        pack_unsigned(record_key(reply, "work"), answer->work);
    switch (query->kind) {
    case QUERY_FIND:
    case QUERY_FIND_ANY:
    case QUERY_FLEE:
        return pack_route(reply, query, answer);
    case QUERY_LINE:
        pack_bool(record_key(reply, "clear"), answer->clear);
        break;
    case QUERY_REACHABLE:
        pack_bool(record_key(reply, "reachable"), answer->reachable);
        break;
    case QUERY_REACH:
        pack_reached(record_key(reply, "tiles"), answer->reached.items, answer->reached.count);
        break;
    case QUERY_COSTS:
        pack_costs(record_key(reply, "costs"), answer->costs.items, query->sources.count,
                   query->targets.count);
        break;
    case QUERY_FIELD:
        pack_rect(record_key(reply, "rect"), answer->rect);
        pack_binary(record_key(reply, "directions"), answer->directions.items,
                    answer->directions.count);
        pack_links(reply, answer, true);
        if (query->with_costs)
            pack_binary(record_key(reply, "costs"), answer->field_costs.items,
                        answer->field_costs.count * sizeof *answer->field_costs.items);
        break;
    }
    return (struct verdict){STATUS_OK, NO_STAGE};
}
