target_sources(wend_objects PRIVATE
               body.c crowd.c footprint.c ground.c motion.c on_world.c path_following.c pickups.c
               spatial_hash.c unit.c unit_type.c walker.c)
