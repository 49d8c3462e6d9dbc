# libwend's layers, from the bottom up. handles.h says what each does.

# The embedded service uses this part too.
wend_module(wend_convert SOURCES base/convert.c base/convert_change.c base/convert_query.c
            LINKS wend_grid)

wend_module(wend_client_transport
            SOURCES transport/channel.c transport/context.c transport/descriptors.c
                    transport/resolver.c transport/transport.c transport/wakeup.c transport/zeromq.c
            LINKS wend_ring wend_wire PkgConfig::ZMQ)
wend_module(wend_client_requests
            SOURCES base/failure.c requests/dispatcher.c requests/request_table.c
            LINKS wend_client_transport wend_convert)
wend_module(wend_client_worlds
            SOURCES worlds/grid_type.c worlds/local_search.c worlds/map_cache.c worlds/map_fetch.c
                    worlds/move.c worlds/reloads.c worlds/replay.c worlds/replica.c
                    worlds/search_map.c worlds/tile_type.c worlds/upload.c
                    worlds/visible_tiles.c worlds/world.c worlds/world_map.c
                    worlds/world_setup.c
            LINKS wend_client_requests wend_wire_flags wend_world)

add_library(wend_objects OBJECT
            answer.c ask.c client.c local_query.c names.c query.c query_save.c submit.c tile_at.c
            tile_query.c view.c view_graph.c world_calls.c)
target_link_libraries(wend_objects PUBLIC wend_client_worlds wend_letters wend_search)
