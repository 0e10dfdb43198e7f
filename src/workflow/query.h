/* Behind npgo_database. */
#pragma once

#include "workflow/import.h"

#include <netpgo/query.h>

struct npgo_database {
    struct store *store;
    char *path;
};

DEFINE_AUTO_PTR(npgo_database_close, npgo_database)
