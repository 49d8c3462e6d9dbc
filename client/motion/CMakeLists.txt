target_sources(wend_objects PRIVATE
               avoidance.c body.c crowd.c failsafe.c footprint.c formation.c ground.c motion.c
               on_world.c order.c path_following.c pickups.c requests.c route_index.c
               spatial_hash.c unit.c unit_type.c walker.c window_search.c)
