// The wire form of tile edits, queries and answers, in both directions.
#pragma once

#include "common/flags/answer.h"
#include "common/flags/edit.h"
#include "common/wire/codecs.h"

enum { MAX_FILE_PIECE = 1 << 22 }; // bytes in one reply to tile.file

// Adds the fields of a query or an edit that has passed its check.
void pack_flag_query(struct record record, const struct flag_query *query);
void pack_flag_edit(struct packer *packer, const struct flag_edit *edit);

// These hold each field to its range, and give a missing one its default.
bool field_flag_query(struct fields *fields, enum flag_query_kind kind, struct flag_query *query);
bool read_flag_edit(const msgpack_object *value, struct flag_edit *edit, struct problem *problem);

// [X, Z, LEVEL], for an edit that only allocates a zone
void pack_flag_zone(struct packer *packer, const struct flag_edit *edit);
bool read_flag_zone(const msgpack_object *value, struct flag_edit *edit, struct problem *problem);

void pack_flag_answer(struct record reply, enum flag_query_kind kind,
                      const struct flag_answer *answer);

// Fills a new answer, which the caller frees even if this fails.
bool field_flag_answer(struct fields *reply, enum flag_query_kind kind, struct flag_answer *answer);
