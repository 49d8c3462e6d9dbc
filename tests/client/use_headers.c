// Built as strict C99, and through use_headers.cpp as C++.
#include <string.h>
#include <wend/embed.h>
#include <wend/motion.h>
#include <wend/tile.h>
#include <wend/wend.h>

// A game may have names that the libraries use inside.
int grid_new, table_add, problem_set;

int main(void) {
    struct wend_service *service = wend_service_start(NULL, NULL);
    struct wend_client *client = service ? wend_service_connect(service, NULL, NULL) : NULL;
    if (!client)
        return 1;
    struct wend_query query;
    memset(&query, 0, sizeof query);
    query.struct_size = sizeof query;
    query.kind = WEND_HELLO;
    enum wend_status status = wend_wait(client, wend_submit(client, &query), WEND_FOREVER)->status;
    wend_client_free(client);
    wend_service_stop(service);
    return status == WEND_OK ? 0 : 1;
}
