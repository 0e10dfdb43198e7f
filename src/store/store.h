/* The SQLite store: a model on disk. The version_N.sql files of formats/store define it. */
#pragma once

#include "model/model.h"

#define STORE_MAGIC "SQLite format 3"

struct store;
struct event_spool;

/* Nothing done through these two can change the store. */
MUST_USE npgo_error *store_open_to_read(const char *path, struct store **store);
MUST_USE npgo_error *store_open_bytes(const char *name, struct bytes image, struct store **store);
/* Refuses a file that is not a store. One that is absent appears with the first trace saved. */
MUST_USE npgo_error *store_open_to_write(const char *path, struct store **store);
/* An empty store that nobody else sees, and that closing deletes. `name` is for messages. */
MUST_USE npgo_error *store_open_temporary(const char *name, struct store **store);
void store_close(struct store *store);
DEFINE_AUTO_PTR(store_close, struct store)

/* Adds the store's traces to the model. `parts` is a set of enum model_part. */
MUST_USE npgo_error *store_load(struct store *store, struct model *model, unsigned parts);

/* The same, and turns the given ids of the store's methods into the model's. */
MUST_USE npgo_error *store_load_chosen(struct store *store, struct model *model, unsigned parts,
                                       u64_vec *methods);

/* Saves one of the model's traces, and its events unless those are NULL, in one transaction. If the
 * store holds another copy of the recording, the trace absorbs that first, and `merged` is set. */
MUST_USE npgo_error *store_save(struct store *store, struct model *model, size_t recording,
                                struct event_spool *events, bool *merged);
