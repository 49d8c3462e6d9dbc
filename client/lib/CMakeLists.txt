# The embedded service uses it too.
wend_module(wend_convert SOURCES base/convert.c base/convert_query.c LINKS wend_grid)

add_library(wend_objects OBJECT
            answer.c client.c context.c expiry.c grid_world.c inbox.c link.c names.c outbox.c
            query.c request.c session.c shared_map.c submit.c upload.c view.c wakeup.c
            world.c)
target_link_libraries(wend_objects PUBLIC wend_convert wend_letters wend_wire PkgConfig::ZMQ)

target_sources(wend_objects PRIVATE tile/tile_query.c tile/tile_world.c)
target_link_libraries(wend_objects PUBLIC wend_wire_flags)
