/* A store's views are no part of its format: they only read its tables, and a later netpgo may have
 * better ones than the store was written with. */
#pragma once

#include "store/database.h"

void store_create_views(struct store *store);
/* If the store's views are out of date, hides them from this connection behind the current ones. */
void store_overlay_views(struct store *store);
/* If they are, replaces them for good. Needs the write lock. */
void store_replace_views(struct store *store);
