#include "client/cli/simulate/simulation.h"

enum {
    ATTACK_TICKS = TICKS_PER_SECOND,
    WALKER_STEPS = 36, // Westward's limit on a path
};

void simulation_close(struct simulation *simulation) {
    for (size_t i = 0; i < simulation->actors.count; i++)
        wend_walker_free(simulation->actors.items[i].walker);
    wend_motion_free(simulation->motion);
    backend_close(&simulation->backend);
    json_decref(simulation->document);
    ARRAY_FREE(&simulation->actors);
    ARRAY_FREE(&simulation->pickups);
    ARRAY_FREE(&simulation->battles);
    ARRAY_FREE(&simulation->actions);
    ARRAY_FREE(&simulation->demolitions);
    ARRAY_FREE(&simulation->events);
    ARRAY_FREE(&simulation->edited);
}

const char *actor_id_text(json_t *id, struct id_text *room) {
    snprintf(room->digits, sizeof room->digits, "%" JSON_INTEGER_FORMAT, json_integer_value(id));
    return json_is_string(id) ? json_string_value(id) : room->digits;
}

size_t simulation_busy_count(struct simulation *simulation) {
    size_t busy = 0;
    for (size_t i = 0; i < simulation->actors.count; i++) {
        const struct actor *actor = &simulation->actors.items[i];
        if (actor->walker)
            busy += actor->wants_path || actor->under_way;
        else
            busy += wend_unit_get(simulation->motion, actor->unit)->activity != WEND_ACTIVITY_IDLE;
    }
    return busy;
}

bool simulation_is_over(struct simulation *simulation) {
    return simulation->tick >= simulation->last_tick ||
           (simulation->actions.next == simulation->actions.count &&
            simulation->demolitions.next == simulation->demolitions.count &&
            simulation_busy_count(simulation) == 0);
}

static bool record(struct simulation *simulation, const struct actor *actor, const char *event,
                   struct wend_point at) {
    return ARRAY_PUSH(&simulation->events, (struct unit_event){actor, event, at});
}

// Here and below, false means that memory is short.
static bool edit(struct simulation *simulation, const struct wend_edit *change) {
    return wend_world_edit(simulation->world, change, 1, 0) &&
           ARRAY_PUSH(&simulation->edited, rect_from_wend(change->rect));
}

static void give_order(struct simulation *simulation, const struct timed_action *action) {
    struct actor *actor = action->actor;
    if (actor->walker) {
        actor->goal = action->goal;
        actor->chase_target = action->chase_target;
        actor->wants_path = !action->stops;
        if (action->stops)
            wend_walker_stop(actor->walker, simulation_ms(simulation));
    } else if (action->stops) {
        wend_unit_stop(simulation->motion, actor->unit);
    } else if (wend_unit_move(simulation->motion, actor->unit, action->goal,
                              NULL)) { // not a cannon
        wend_unit_run(simulation->motion, actor->unit, action->running);
    }
}

static const struct timed_action *next_due(struct actions *actions, uint32_t tick) {
    return actions->next < actions->count && actions->items[actions->next].tick <= tick
               ? &actions->items[actions->next++]
               : NULL;
}

static bool run_due_actions(struct simulation *simulation) {
    const struct timed_action *action;
    while ((action = next_due(&simulation->actions, simulation->tick))) {
        if (action->actor)
            give_order(simulation, action);
        else if (!edit(simulation, &action->edit))
            return false;
    }
    while ((action = next_due(&simulation->demolitions, simulation->tick))) {
        struct wend_point at = {action->edit.rect.x, action->edit.rect.y};
        if (wend_obstacle_at(simulation->world, at) == WEND_OBSTACLE_BREAKABLE &&
            !edit(simulation, &action->edit))
            return false;
    }
    return true;
}

static bool take_event(struct simulation *simulation, const struct wend_motion_event *event) {
    static const char *const NAMES[] = {[WEND_MOTION_ARRIVED] = "arrived",
                                        [WEND_MOTION_NO_PATH] = "no_path",
                                        [WEND_MOTION_BLOCKED] = "blocked",
                                        [WEND_MOTION_ATTACK] = "attack",
                                        [WEND_MOTION_GRAB] = "grab"};
    if (event->kind == WEND_MOTION_ROUTE)
        return wend_submit(simulation->backend.client, event->query) != 0;
    // The tick that ends a second from now is the one that finds the obstacle gone.
    struct timed_action demolition = {
        .tick = simulation->tick + ATTACK_TICKS - 1,
        .edit = {.rect = {event->at.x, event->at.y, 1, 1}, .obstacle = WEND_OBSTACLE_NONE}};
    return (event->kind != WEND_MOTION_ATTACK ||
            ARRAY_PUSH(&simulation->demolitions, demolition)) &&
           record(simulation, &simulation->actors.items[event->tag], NAMES[event->kind], event->at);
}

static struct wend_point position_of(struct simulation *simulation, const struct actor *actor) {
    return actor->walker ? wend_walker_next_tile(actor->walker, simulation_ms(simulation))
                         : wend_unit_get(simulation->motion, actor->unit)->at;
}

static bool ask_for_path(struct simulation *simulation, struct actor *actor) {
    struct wend_query query = {
        .struct_size = sizeof query,
        .tag = (uint64_t)(actor - simulation->actors.items),
        .world = simulation->world,
        .profile = "westward",
        .from = position_of(simulation, actor),
        .to = actor->chase_target ? position_of(simulation, actor->chase_target) : actor->goal,
        .next_to = actor->chase_target != NULL,
        .shape = WEND_SHAPE_TILES,
        .max_steps = WALKER_STEPS,
        .seek = actor->seeks};
    actor->wants_path = false;
    return wend_submit(simulation->backend.client, &query) != 0;
}

static bool has_caught(struct simulation *simulation, const struct actor *actor) {
    struct wend_point a = position_of(simulation, actor),
                      b = position_of(simulation, actor->chase_target);
    return abs(a.x - b.x) + abs(a.y - b.y) <= 1;
}

static bool visit_walker(struct simulation *simulation, struct actor *actor) {
    const struct wend_walk_event *event =
        wend_walker_update(actor->walker, simulation_ms(simulation), simulation->battles.items,
                           simulation->battles.count);
    actor->under_way = actor->under_way && !event;
    if (event && event->end == WEND_WALK_BATTLE && !record(simulation, actor, "battle", event->at))
        return false;
    if (event && event->end == WEND_WALK_ARRIVED && !actor->wants_path) {
        actor->wants_path =
            actor->chase_target ? !has_caught(simulation, actor) : actor->hop_falls_short;
        if (!actor->wants_path)
            return record(simulation, actor, "arrived", event->at);
    }
    return !actor->wants_path || ask_for_path(simulation, actor);
}

static bool take_path(struct simulation *simulation, const struct wend_result *result) {
    struct actor *actor = &simulation->actors.items[result->tag];
    if (result->status == WEND_NO_PATH)
        return record(simulation, actor, "no_path", position_of(simulation, actor));
    actor->under_way = true;
    actor->hop_falls_short = result->status == WEND_PARTIAL;
    return wend_walker_walk(actor->walker, simulation_ms(simulation), result->path,
                            result->path_count, 0, NULL);
}

// Waits for every answer, as a lockstep game would, so that each is there for the next tick.
static bool take_results(struct simulation *simulation, struct problem *problem) {
    struct wend_client *client = simulation->backend.client;
    if (wend_pending(client) == 0)
        return true;
    wend_ticket last = wend_flush(client);
    for (const struct wend_result *result; (result = wend_wait_in_order(client, last));) {
        if (!result_check(result, problem))
            return false;
        if (result->kind == WEND_FIND &&
            !wend_motion_answer(simulation->motion, result->tag, result->status, result->path,
                                result->path_count) &&
            !take_path(simulation, result))
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

bool simulation_tick(struct simulation *simulation, struct problem *problem) {
    simulation->events.count = simulation->edited.count = 0;
    bool has_memory = run_due_actions(simulation);
    wend_motion_tick(simulation->motion);
    simulation->tick++;
    for (const struct wend_motion_event *event;
         has_memory && (event = wend_motion_poll(simulation->motion));)
        has_memory = take_event(simulation, event);
    for (size_t i = 0; has_memory && i < simulation->actors.count; i++)
        if (simulation->actors.items[i].walker)
            has_memory = visit_walker(simulation, &simulation->actors.items[i]);
    return has_memory ? take_results(simulation, problem) : FAIL_NO_MEMORY(problem);
}
