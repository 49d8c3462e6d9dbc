#include "client/lib/upload.h"

#include <inttypes.h>

#include "client/lib/base/convert.h"
#include "client/lib/client.h"

static struct upload *find_by_name(struct wend_client *client, const char *name) {
    struct upload *upload = TAILQ_FIRST(&client->uploads);
    while (upload && (upload->is_dropped || strcmp(upload->name, name) != 0))
        upload = TAILQ_NEXT(upload, link);
    return upload;
}

static bool is_wire_name(struct wend_client *client, const char *name) {
    struct upload *upload = TAILQ_FIRST(&client->uploads);
    while (upload && (has_failed(&upload->failure) || strcmp(upload->wire_name, name) != 0))
        upload = TAILQ_NEXT(upload, link);
    return upload != NULL;
}

static bool check_name(const char *name, struct problem *problem) {
    return (name && name[0] && strlen(name) <= MAX_NAME_BYTES) ||
           FAIL(problem, PROBLEM_INVALID, "map: a name has 1 to %d bytes", MAX_NAME_BYTES);
}

bool upload_resolve(struct wend_client *client, const char *name, struct upload **upload,
                    struct failure *failure) {
    struct upload *found = find_by_name(client, name);
    *upload = NULL;
    if (found && has_failed(&found->failure)) {
        *failure = found->failure;
        return false;
    }
    if (!found && is_wire_name(client, name)) {
        *failure = failure_new(WEND_ERROR, WEND_CODE_UNKNOWN_MAP, "map: '%s' was dropped", name);
        return false;
    }
    if (found)
        found->owners++;
    *upload = found;
    return true;
}

void upload_release(struct upload *upload) {
    if (!upload || --upload->owners)
        return;
    if (upload->on_service)
        chore_drop(upload->client, "map.drop", "map", upload->wire_name);
    TAILQ_REMOVE(&upload->client->uploads, upload, link);
    parcel_release(upload->put);
    free(upload);
}

void upload_drop(struct upload *upload) {
    upload->is_dropped = true;
    upload_release(upload);
}

void upload_tend(struct upload *upload) {
    if (upload->is_sent || has_failed(&upload->failure))
        return;
    struct client_request *put = chore_new(upload->client, "map.put", NULL);
    if (!put) {
        struct failure failure = failure_no_memory();
        upload_finish(upload, &failure);
        return;
    }
    put->upload = upload;
    upload->owners++;
    upload->is_sent = true;
}

static void fail_users(struct upload *upload, const struct failure *failure) {
    struct wend_client *client = upload->client;
    for (struct client_request *request = TAILQ_FIRST(&client->ledger.untaken); request;
         request = TAILQ_NEXT(request, in_ledger))
        if (request->upload == upload)
            request_fail(request, failure);
    for (struct wend_world *world = TAILQ_FIRST(&client->worlds); world;
         world = TAILQ_NEXT(world, link))
        if (world->upload == upload)
            world_fail(world, failure);
}

void upload_finish(struct upload *upload, const struct failure *failure) {
    struct client_request *putting = upload->putting;
    upload->putting = NULL;
    upload->owners++;
    if (failure) {
        upload->failure = *failure;
        parcel_release(upload->put);
        upload->put = NULL;
        fail_users(upload, failure);
        // The name of a map that never was is free again. One that was lost keeps telling why.
        if (putting && !upload->is_dropped) {
            upload->is_dropped = true;
            upload->owners--;
        }
    } else {
        upload->on_service = true;
        if (putting)
            request_end(putting);
        ledger_unpark(&upload->client->ledger);
    }
    upload_release(upload);
}

bool map_from(const struct wend_map *given, struct wend_map *map, struct problem *problem) {
    if (!copy_sized(map, sizeof *map, given, "wend_map", problem) ||
        !check_texts(map->rows, map->row_count, "rows", problem) ||
        !check_texts(map->index, map->index_count, "index", problem) ||
        !check_list(map->legend, map->legend_count, "legend", problem))
        return false;
    for (size_t i = 0; i < map->legend_count; i++)
        if (!check_choice(map->legend[i].obstacle, WEND_OBSTACLE_SOLID + 1, "legend: obstacle",
                          problem))
            return false;
    return true;
}

static void pack_texts(struct packer *packer, const char *const *texts, size_t count) {
    pack_array(packer, count);
    for (size_t i = 0; i < count; i++)
        pack_text(packer, texts[i]);
}

static void pack_legend(struct packer *packer, const struct wend_letter *letters, size_t count) {
    pack_map(packer, count);
    for (size_t i = 0; i < count; i++) {
        pack_string(packer, &letters[i].letter, 1);
        struct record meaning = pack_record(packer);
        pack_text(record_key(meaning, "terrain"), terrain_of(&letters[i]));
        pack_text(record_key(meaning, "obstacle"), OBSTACLE_NAMES[obstacle_of(&letters[i])]);
    }
}

static void pack_put(struct upload *upload, const struct wend_map *map) {
    struct record put = pack_record(sequence_add(pack_sequence(&upload->put->frame), 1));
    pack_unsigned(record_key(put, "id"), upload->put_id);
    pack_text(record_key(put, "op"), "map.put");
    pack_text(record_key(put, "map"), upload->wire_name);
    pack_point(record_key(put, "origin"), point_from(map->origin));
    if (map->legend_count)
        pack_legend(record_key(put, "legend"), map->legend, map->legend_count);
    if (map->index)
        pack_texts(record_key(put, "index"), map->index, map->index_count);
    pack_texts(record_key(put, "rows"), map->rows, map->row_count);
}

static bool start_upload(struct client_request *putting, const struct wend_map *map,
                         struct problem *problem) {
    struct wend_client *client = putting->client;
    if (find_by_name(client, map->name))
        return FAIL(problem, PROBLEM_EXISTS, "map: '%s' is an upload already", map->name);
    struct upload *upload = malloc(sizeof *upload);
    struct parcel *put = malloc(sizeof *put);
    if (!upload || !put) {
        free(upload);
        free(put);
        return FAIL_NO_MEMORY(problem);
    }
    *put = (struct parcel){.owners = 1};
    *upload = (struct upload){
        .client = client, .owners = 2, .put = put, .put_id = ++client->last_id, .putting = putting};
    snprintf(upload->name, sizeof upload->name, "%s", map->name);
    snprintf(upload->wire_name, sizeof upload->wire_name, "%s", map->name);
    while (is_wire_name(client, upload->wire_name))
        snprintf(upload->wire_name, sizeof upload->wire_name, "upload~%" PRIu64,
                 ++client->name_count);
    pack_put(upload, map);
    TAILQ_INSERT_TAIL(&client->uploads, upload, link);
    putting->upload = upload;
    client_tend_soon(client);
    return true;
}

wend_ticket wend_map_put(struct wend_client *client, const struct wend_map *map, uint64_t tag) {
    struct client_request *putting = request_new(client, ROLE_WAITER, WEND_MAP_PUT, NULL, tag);
    if (!putting)
        return 0;
    struct problem problem;
    struct wend_map copy;
    if (!map_from(map, &copy, &problem) || !check_name(copy.name, &problem) ||
        !start_upload(putting, &copy, &problem))
        return request_refuse(putting, &problem);
    return request_issue(putting);
}

wend_ticket wend_map_drop(struct wend_client *client, const char *name, uint64_t tag) {
    struct client_request *dropping = request_new(client, ROLE_WAITER, WEND_MAP_DROP, NULL, tag);
    if (!dropping)
        return 0;
    struct problem problem;
    if (!check_name(name, &problem))
        return request_refuse(dropping, &problem);
    struct upload *upload = find_by_name(client, name);
    if (!upload) {
        problem_set(&problem, PROBLEM_UNKNOWN_MAP, "map: '%s' is not one of this client's uploads",
                    name);
        return request_refuse(dropping, &problem);
    }
    upload_drop(upload);
    request_end(dropping);
    return request_issue(dropping);
}
