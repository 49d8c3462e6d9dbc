target_sources(wend_objects PRIVATE
               body.c breed.c crowd.c footing.c gait.c ground.c motion.c neighbours.c orders.c
               pickups.c presets.c travel.c units.c walker.c world.c)
