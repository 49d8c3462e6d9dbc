#include "client/lib/request.h"

#include <stdarg.h>
#include <stddef.h>

#include "client/lib/base/convert.h"
#include "client/lib/client.h"

enum { USUAL_BODY_BYTES = 96 };

struct allocation {
    struct allocation *next;
    max_align_t memory[];
};

struct failure failure_of(const struct problem *problem) {
    struct failure failure = {.status = WEND_ERROR};
    report(&failure.error, problem);
    return failure;
}

struct failure failure_no_memory(void) {
    struct failure failure = {.status = WEND_ERROR};
    report_no_memory(&failure.error);
    return failure;
}

struct failure failure_new(enum wend_status status, enum wend_code code, const char *format, ...) {
    struct failure failure = {status, {.code = code}};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.error.message, sizeof failure.error.message, format, arguments);
    va_end(arguments);
    make_printable(failure.error.message);
    return failure;
}

static struct client_request *allocate(struct wend_client *client, enum role role, const char *op) {
    struct client_request *request = malloc(sizeof *request);
    if (!request)
        return NULL;
    *request = (struct client_request){.result = {.message = "", .target = -1},
                                       .client = client,
                                       .role = role,
                                       .op = op,
                                       .expires_at = NEVER};
    if (op) {
        request->body.failed = !ARRAY_RESERVE(&request->body, USUAL_BODY_BYTES);
        pack_text(record_key(pack_record(&request->body), "op"), op);
    }
    return request;
}

// Lets go of all that only sending needs.
static void strip(struct client_request *request) {
    ARRAY_FREE(&request->body);
    free(request->edits);
    request->edits = NULL;
    world_release_version(request->world, &request->asked_on);
    world_release_version(request->world, &request->made);
    upload_release(request->upload);
    request->upload = NULL;
}

static void request_free(struct client_request *request) {
    if (!request)
        return;
    for (struct allocation *each = request->allocations, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    free(request->body.items);
    free(request);
}

void *request_alloc(struct client_request *request, size_t count, size_t size,
                    struct problem *problem) {
    struct allocation *allocation = malloc(sizeof *allocation + count * size);
    if (!allocation) {
        (void)FAIL_NO_MEMORY(problem);
        return NULL;
    }
    allocation->next = request->allocations;
    request->allocations = allocation;
    return allocation->memory;
}

void request_move(struct client_request *request, struct request_list *queue) {
    hash_table_remove(&request->client->ledger.by_id, &request->by_id);
    if (request->queue)
        TAILQ_REMOVE(request->queue, request, in_queue);
    request->queue = queue;
    if (queue)
        TAILQ_INSERT_TAIL(queue, request, in_queue);
}

static void move_to_front(struct client_request *request, struct request_list *queue) {
    request_move(request, NULL);
    request->queue = queue;
    TAILQ_INSERT_HEAD(queue, request, in_queue);
}

void request_expire_at(struct client_request *request, int64_t time) {
    struct ledger *ledger = &request->client->ledger;
    request->expires_at = time;
    ledger->next_expiry = MIN(ledger->next_expiry, time);
}

struct client_request *request_new(struct wend_client *client, enum role role, enum wend_kind kind,
                                   const char *op, uint64_t tag) {
    struct ledger *ledger = &client->ledger;
    struct client_request *request =
        client->session.state == WEND_CLOSED ? NULL : allocate(client, role, op);
    if (!request ||
        !hash_table_add(&ledger->by_ticket, &request->by_ticket, ledger->last_ticket + 1)) {
        request_free(request);
        return NULL;
    }
    client_read_clock(client);
    request->result.ticket = ++ledger->last_ticket;
    request->result.kind = kind;
    request->result.tag = tag;
    TAILQ_INSERT_TAIL(&ledger->untaken, request, in_ledger);
    ledger->unfinished_count++;
    request_move(request, &ledger->held);
    request_expire_at(request, client->now + duration_of(client->options.timeout_ms));
    return request;
}

struct client_request *chore_new(struct wend_client *client, const char *op, reply_reader *read) {
    struct client_request *chore = allocate(client, ROLE_CHORE, op);
    if (chore) {
        chore->read = read;
        request_move(chore, &client->ledger.urgent);
    }
    return chore;
}

void chore_drop(struct wend_client *client, const char *op, const char *field, const char *name) {
    struct client_request *drop = chore_new(client, op, NULL);
    if (drop) // else it goes with the connection
        pack_text(record_key(request_record(drop), field), name);
}

void chore_free(struct client_request *chore) {
    if (!chore)
        return;
    request_move(chore, NULL);
    strip(chore);
    request_free(chore);
}

// Keeps only what names the request, and the reply if it is the cause.
static void set_failure(struct client_request *request, const struct failure *failure) {
    struct wend_result *result = &request->result;
    size_t reply_size = request_has_ended(request) ? 0 : result->reply_size;
    *result = (struct wend_result){.ticket = result->ticket,
                                   .tag = result->tag,
                                   .kind = result->kind,
                                   .status = failure->status,
                                   .code = failure->error.code,
                                   .message = "out of memory",
                                   .version = result->version,
                                   .target = -1,
                                   .reply = reply_size ? result->reply : NULL,
                                   .reply_size = reply_size};
    struct problem ignored;
    size_t size = strlen(failure->error.message) + 1;
    char *message = request_alloc(request, size, 1, &ignored);
    if (message)
        result->message = memcpy(message, failure->error.message, size);
}

struct client_request *notice_new(struct wend_client *client, enum wend_kind kind, uint64_t tag,
                                  const struct failure *failure) {
    struct client_request *notice = allocate(client, ROLE_WAITER, NULL);
    if (notice) {
        notice->result.kind = kind;
        notice->result.tag = tag;
        set_failure(notice, failure);
        move_to_front(notice, &client->ledger.ended);
        client->ledger.ended_count++;
    }
    return notice;
}

bool request_has_ended(const struct client_request *request) {
    return request->queue == &request->client->ledger.ended;
}

void request_end(struct client_request *request) {
    struct ledger *ledger = &request->client->ledger;
    if (request_has_ended(request))
        return;
    uint64_t id = request->by_id.hash;
    bool ends_there_too = request->has_deadline && request->expires_at <= request->client->now;
    if (request->role == ROLE_QUERY && id && !ends_there_too) // free the worker
        pack_unsigned(record_key(outbox_order(request->client, "cancel"), "request"), id);
    request_move(request, &ledger->ended);
    ledger->unfinished_count--;
    ledger->ended_count++;
    strip(request);
}

void request_fail(struct client_request *request, const struct failure *failure) {
    set_failure(request, failure);
    request_end(request);
}

wend_ticket request_refuse(struct client_request *request, const struct problem *problem) {
    struct failure failure = failure_of(problem);
    request_fail(request, &failure);
    return request_issue(request);
}

wend_ticket request_issue(struct client_request *request) {
    struct ledger *ledger = &request->client->ledger;
    if (request->queue == &ledger->held && request->role != ROLE_WAITER)
        request_move(request, &ledger->unsent);
    client_settle(request->client);
    return request->result.ticket;
}

void ledger_init(struct ledger *ledger) {
    *ledger = (struct ledger){.next_expiry = NEVER};
    struct request_list *lists[] = {&ledger->untaken, &ledger->held,   &ledger->urgent,
                                    &ledger->unsent,  &ledger->parked, &ledger->sent,
                                    &ledger->ended};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        TAILQ_INIT(lists[i]);
}

void ledger_free(struct ledger *ledger) {
    for (struct client_request *each = TAILQ_FIRST(&ledger->ended), *next; each; each = next) {
        next = TAILQ_NEXT(each, in_queue);
        request_free(each);
    }
    ledger_forget_taken(ledger);
    hash_table_free(&ledger->by_ticket);
    hash_table_free(&ledger->by_id);
    hash_table_free(&ledger->by_key);
}

// `offset` is that of the table's entry in a request.
static struct client_request *find(const struct hash_table *table, uint64_t number, size_t offset) {
    char *entry = (char *)hash_table_find(table, number);
    return entry ? (struct client_request *)(entry - offset) : NULL;
}

struct client_request *ledger_find_ticket(const struct ledger *ledger, wend_ticket ticket) {
    return find(&ledger->by_ticket, ticket, offsetof(struct client_request, by_ticket));
}

struct client_request *ledger_find_id(const struct ledger *ledger, uint64_t id) {
    return find(&ledger->by_id, id, offsetof(struct client_request, by_id));
}

struct client_request *ledger_find_key(const struct ledger *ledger, uint64_t key) {
    return find(&ledger->by_key, key, offsetof(struct client_request, by_key));
}

void ledger_unpark(struct ledger *ledger) {
    while (!TAILQ_EMPTY(&ledger->parked))
        move_to_front(TAILQ_LAST(&ledger->parked, request_list), &ledger->unsent);
}

const struct wend_result *ledger_take(struct ledger *ledger, struct client_request *request) {
    if (request->result.ticket)
        TAILQ_REMOVE(&ledger->untaken, request, in_ledger);
    hash_table_remove(&ledger->by_ticket, &request->by_ticket);
    hash_table_remove(&ledger->by_key, &request->by_key);
    request->result.world = request->world;
    world_dismiss(request);
    request_move(request, NULL);
    ledger->ended_count--;
    ledger->taken = request;
    return &request->result;
}

void ledger_forget_taken(struct ledger *ledger) {
    request_free(ledger->taken);
    ledger->taken = NULL;
}
