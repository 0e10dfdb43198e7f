/* Users' own SQL, which may only read. */
#pragma once

#include "store/store.h"

#include <netpgo/query.h>

MUST_USE npgo_error *store_query(struct store *store, const char *sql,
                                 const struct npgo_result_reader *reader);
void store_interrupt(struct store *store);
