// Between MessagePack and JSON, for tools and the viewer. It is a module of its own, so that
// libwend needs no JSON library.
#pragma once

#include <jansson.h>
#include <msgpack.h>
#include <stdio.h>

#include "common/wire/pack.h"

void pack_json(struct packer *packer, json_t *value);

// Binary data becomes an array of numbers. It builds no tree, as a reply may hold millions of them.
void print_as_json(FILE *out, const msgpack_object *value);

// The same for one packed value, as text to be freed. It frees the packer. NULL when memory is
// short.
char *packed_to_json(struct packer *packed);
