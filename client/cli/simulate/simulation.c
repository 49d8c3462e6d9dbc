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
    ARRAY_FREE(&simulation->members);
    ARRAY_FREE(&simulation->orders);
    ARRAY_FREE(&simulation->edits);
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

// Here and below, false means that memory is short.
static bool record(struct simulation *simulation, const struct actor *actor, const char *event,
                   struct wend_point at) {
    return ARRAY_PUSH(&simulation->events, (struct unit_event){actor, event, .at = at});
}

static bool edit(struct simulation *simulation, const struct wend_change *change,
                 bool is_demolition) {
    struct made_edit made = {*change, .is_demolition = is_demolition};
    struct wend_change old = {.struct_size = sizeof old};
    if (change->id && wend_world_object(simulation->world, change->id, &old) &&
        old.id == change->id && old.kind == WEND_PUT_AREA)
        made.replaced = old.rect;
    return wend_world_change(simulation->world, change, 1, 0) &&
           ARRAY_PUSH(&simulation->edits, made);
}

static bool order_walker(struct simulation *simulation, const struct timed_action *action) {
    struct actor *actor = action->actor;
    actor->goal = action->goal;
    actor->chase_target = action->target;
    actor->wants_path = action->kind != ACTION_STOP;
    if (action->kind == ACTION_STOP)
        wend_walker_stop(actor->walker, simulation_ms(simulation));
    return ARRAY_PUSH(&simulation->orders, (struct given_order){actor, action, action->goal});
}

static bool order_together(struct wend_motion *motion, const struct timed_action *action,
                           struct actor *const *actors, size_t count) {
    struct wend_order order = {sizeof order,
                               action->goal,
                               action->target ? action->target->unit : 0,
                               action->range,
                               action->kind == ACTION_FOLLOW,
                               .by_field = action->by_field};
    wend_unit *units = calloc(count + 1, sizeof *units);
    for (size_t i = 0; units && i < count; i++)
        units[i] = actors[i]->unit;
    bool done = units && wend_units_order(motion, units, count, &order, NULL);
    free(units);
    return done;
}

// A cannon has taken no order.
static bool note_order(struct simulation *simulation, const struct timed_action *action,
                       const struct actor *actor) {
    const struct wend_unit_state *state = wend_unit_get(simulation->motion, actor->unit);
    return (action->kind == ACTION_GOTO && state->activity == WEND_ACTIVITY_IDLE) ||
           ARRAY_PUSH(&simulation->orders, (struct given_order){actor, action, state->goal});
}

static bool give_order(struct simulation *simulation, const struct timed_action *action) {
    struct wend_motion *motion = simulation->motion;
    if (action->actor && action->actor->walker)
        return order_walker(simulation, action);
    struct actor *const *actors =
        action->actor ? &action->actor : &simulation->members.items[action->first];
    size_t count = action->actor ? 1 : action->count;
    if (action->kind == ACTION_STOP) {
        for (size_t i = 0; i < count; i++)
            wend_unit_stop(motion, actors[i]->unit);
    } else if (action->kind == ACTION_GOTO && action->actor) {
        wend_unit_move(motion, action->actor->unit, action->goal, NULL);
    } else if (!order_together(motion, action, actors, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        wend_unit_run(motion, actors[i]->unit, action->running);
        if (!note_order(simulation, action, actors[i]))
            return false;
        for (const struct actor *minion = actors[i]->first_minion; minion;
             minion = minion->next_minion)
            if (!note_order(simulation, action, minion))
                return false;
    }
    return true;
}

static const struct timed_action *next_due(struct actions *actions, uint32_t tick) {
    return actions->next < actions->count && actions->items[actions->next].tick <= tick
               ? &actions->items[actions->next++]
               : NULL;
}

// Clears a breakable tile, and removes the breakable areas that the attacker meets on it.
static bool demolish(struct simulation *simulation, const struct timed_action *demolition) {
    const struct wend_world *world = simulation->world;
    const struct actor *attacker = demolition->actor;
    struct wend_point at = {demolition->edit.rect.x, demolition->edit.rect.y};
    if ((attacker->has_team ? wend_team_obstacle_at(world, at, attacker->team)
                            : wend_obstacle_at(world, at)) != WEND_OBSTACLE_BREAKABLE)
        return true;
    struct wend_change area = {.struct_size = sizeof area};
    while (wend_world_object(world, area.id + 1, &area)) {
        bool is_met =
            area.obstacle == WEND_OBSTACLE_BREAKABLE &&
            rect_contains(rect_from_wend(area.rect), point_from_wend(at)) &&
            (!attacker->has_team || !area.has_teams || area.teams & WEND_TEAM(attacker->team));
        struct wend_change removal = {sizeof removal, WEND_REMOVE, .id = area.id};
        if (is_met && !edit(simulation, &removal, true))
            return false;
    }
    return edit(simulation, &demolition->edit, true);
}

static bool run_due_actions(struct simulation *simulation) {
    const struct timed_action *action;
    while ((action = next_due(&simulation->actions, simulation->tick)))
        if (!(action->kind == ACTION_EDIT ? edit(simulation, &action->edit, false)
                                          : give_order(simulation, action)))
            return false;
    while ((action = next_due(&simulation->demolitions, simulation->tick)))
        if (!demolish(simulation, action))
            return false;
    return true;
}

static bool take_event(struct simulation *simulation, const struct wend_motion_event *event) {
    static const char *const NAMES[] = {
        [WEND_MOTION_ARRIVED] = "arrived", [WEND_MOTION_NO_PATH] = "no_path",
        [WEND_MOTION_BLOCKED] = "blocked", [WEND_MOTION_ATTACK] = "attack",
        [WEND_MOTION_GRAB] = "grab",       [WEND_MOTION_FAILED] = "failed",
        [WEND_MOTION_LINK] = "link"};
    if (event->kind == WEND_MOTION_ROUTE)
        return wend_submit(simulation->backend.client, event->query) != 0;
    struct actor *actor = &simulation->actors.items[event->tag];
    // The tick that ends a second from now is the one that finds the obstacle gone.
    struct timed_action demolition = {.tick = simulation->tick + ATTACK_TICKS - 1,
                                      .edit = {sizeof demolition.edit, WEND_PAINT,
                                               WEND_OBSTACLE_NONE,
                                               .rect = {event->at.x, event->at.y, 1, 1}},
                                      .actor = actor};
    if (event->kind == WEND_MOTION_ATTACK && !ARRAY_PUSH(&simulation->demolitions, demolition))
        return false;
    const char *reason = event->error    ? event->error->message
                         : event->reason ? wend_reason_name(event->reason)
                                         : NULL;
    return ARRAY_PUSH(&simulation->events, (struct unit_event){actor, NAMES[event->kind], event->at,
                                                               reason, event->link, event->to});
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
        .has_team = actor->has_team,
        .team = actor->has_team ? actor->team : 0,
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

static bool take_link(struct simulation *simulation, struct actor *actor, struct wend_point at) {
    wend_walker_place(actor->walker, actor->link_end);
    return ARRAY_PUSH(&simulation->events,
                      (struct unit_event){actor, "link", at, NULL, actor->link, actor->link_end});
}

static bool visit_walker(struct simulation *simulation, struct actor *actor) {
    const struct wend_walk_event *event =
        wend_walker_update(actor->walker, simulation_ms(simulation), simulation->battles.items,
                           simulation->battles.count);
    actor->under_way = actor->under_way && !event;
    if (event && event->end == WEND_WALK_BATTLE && !record(simulation, actor, "battle", event->at))
        return false;
    if (event && event->end == WEND_WALK_ARRIVED && !actor->wants_path) {
        if (actor->link && !take_link(simulation, actor, event->at))
            return false;
        actor->wants_path =
            actor->chase_target ? !has_caught(simulation, actor) : actor->hop_falls_short;
        if (!actor->wants_path)
            return record(simulation, actor, "arrived", position_of(simulation, actor));
    }
    return !actor->wants_path || ask_for_path(simulation, actor);
}

// A walker steps only to the next tile, so its walk ends at a link, and it asks again beyond that.
static bool take_path(struct simulation *simulation, const struct wend_result *result) {
    struct actor *actor = &simulation->actors.items[result->tag];
    if (result->status == WEND_NO_PATH)
        return ARRAY_PUSH(&simulation->events,
                          (struct unit_event){actor, "no_path", position_of(simulation, actor),
                                              .reason = wend_reason_name(result->reason)});
    size_t count = result->link_count ? result->links[0].index + 1 : result->path_count;
    actor->link = result->link_count ? result->links[0].id : 0;
    if (actor->link)
        actor->link_end = result->path[count];
    actor->under_way = true;
    actor->hop_falls_short = result->status == WEND_PARTIAL || actor->link;
    return wend_walker_walk(actor->walker, simulation_ms(simulation), result->path, count, 0, NULL);
}

// Waits for every answer, as a lockstep game would, so that each is there for the next tick.
static bool take_results(struct simulation *simulation, struct problem *problem) {
    struct wend_client *client = simulation->backend.client;
    if (wend_pending(client) == 0)
        return true;
    wend_ticket last = wend_flush(client);
    for (const struct wend_result *result; (result = wend_wait_in_order(client, last));) {
        if (wend_motion_take(simulation->motion, result))
            continue;
        if (!result_check(result, problem))
            return false;
        if (result->kind == WEND_FIND && result->tag < simulation->actors.count &&
            !take_path(simulation, result))
            return FAIL_NO_MEMORY(problem);
    }
    return true;
}

bool simulation_tick(struct simulation *simulation, struct problem *problem) {
    simulation->events.count = simulation->orders.count = simulation->edits.count = 0;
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
