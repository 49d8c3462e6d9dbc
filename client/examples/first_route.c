// Asks for one route. Start `wendd deploy/samples/valley.map` first.
#include <stdio.h>
#include <wend/wend.h>

int main(void) {
    struct wend_client *client = wend_client_new(NULL, NULL);
    if (!client)
        return 1;
    struct wend_query query = {sizeof query, .map = "valley", .from = {20, 16}, .to = {52, 16}};
    const struct wend_result *route = wend_wait(client, wend_submit(client, &query), WEND_FOREVER);
    printf("%s %s\n", wend_status_name(route->status), route->message);
    for (size_t i = 0; i < route->path_count; i++)
        printf("%d,%d\n", route->path[i].x, route->path[i].y);
    int failed = route->status != WEND_OK;
    wend_client_free(client);
    return failed;
}
