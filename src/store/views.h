/* A store's views are no part of its format: they only read its tables, and a later netpgo may have
 * better ones than the store was written with. */
#pragma once

#include "store/database.h"

/* Replaces any of the same names. Views that the store's owner added stay. */
void store_write_views(struct store *store, bool may_have_some);
/* Shows an older store to this connection with the current tables and views. */
void store_overlay_views(struct store *store);
