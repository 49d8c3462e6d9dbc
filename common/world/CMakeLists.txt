wend_module(wend_world SOURCES gate.c scene.c view.c world.c LINKS wend_map)
