#include "service/session/session_list.h"

#include <inttypes.h>
#include <stdio.h>

#include "service/session/session.h"

static struct session_list *list_of(const struct session *session) {
    return &session->resources->sessions;
}

void session_list_init(struct session_list *list) {
    *list = (struct session_list){.lock = PTHREAD_MUTEX_INITIALIZER};
    list_init(&list->entries);
}

// A connection writes at most three lines, so an operator who asks for them gets them all.
void session_list_add(struct session *session, const char *address, const atomic_bool *has_rings) {
    struct session_list *list = list_of(session);
    pthread_mutex_lock(&list->lock);
    uint64_t number = ++list->last_number;
    session->entry = (struct session_entry){
        .number = number, .opened_ns = now_ns(), .address = address, .has_rings = has_rings};
    list_append(&list->entries, &session->entry.node);
    pthread_mutex_unlock(&list->lock);
    log_unlimited(list->log, LOG_DEBUG, "connection %" PRIu64 " opened, from %s", number, address);
}

void session_list_remove(struct session *session) {
    struct session_list *list = list_of(session);
    pthread_mutex_lock(&list->lock);
    bool was_listed = list_is_linked(&session->entry.node);
    list_remove(&session->entry.node);
    pthread_mutex_unlock(&list->lock);
    if (was_listed)
        log_unlimited(
            list->log, LOG_DEBUG, "%s closed after %.1f s: queries %" PRIu64 ", CPU %.3f s",
            session_title(session).text, (double)(now_ns() - session->entry.opened_ns) / NS_PER_S,
            (uint64_t)session->counters.queries, (double)session->counters.cpu_ns / NS_PER_S);
}

void session_set_name(struct session *session, const char *name, size_t length) {
    struct session_list *list = list_of(session);
    struct session_entry *entry = &session->entry;
    pthread_mutex_lock(&list->lock);
    bool is_first = !entry->name[0];
    snprintf(entry->name, sizeof entry->name, "%.*s", (int)length, name);
    pthread_mutex_unlock(&list->lock);
    if (is_first)
        log_unlimited(list->log, LOG_DEBUG, "connection %" PRIu64 " is named \"%.*s\"",
                      entry->number, (int)length, name);
}

struct session_title session_title(const struct session *session) {
    const struct session_entry *entry = &session->entry;
    struct session_title title;
    pthread_mutex_lock(&list_of(session)->lock);
    const char *quote = entry->name[0] ? "\"" : "";
    snprintf(title.text, sizeof title.text, "connection %" PRIu64 "%s%s%s%s", entry->number,
             *quote ? " " : "", quote, entry->name, quote);
    pthread_mutex_unlock(&list_of(session)->lock);
    return title;
}

bool session_list_each(struct session_list *list, uint64_t after, size_t most,
                       void (*visit)(void *context, const struct session *session), void *context) {
    pthread_mutex_lock(&list->lock);
    struct list_node *node = list_first(&list->entries);
    for (; node && most > 0; node = list_after(&list->entries, node)) {
        const struct session *session = CONTAINER_OF(node, struct session, entry.node);
        if (session->entry.number > after) {
            visit(context, session);
            most--;
        }
    }
    pthread_mutex_unlock(&list->lock);
    return node != NULL;
}
