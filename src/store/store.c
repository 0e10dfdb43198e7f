/* Opening a store, and its transactions. */
#include "store/database.h"

#include "base/file.h"
#include "store/views.h"

#include <inttypes.h>

enum { APPLICATION_ID = 0x4E50474F };
/* Long enough for another import of a very large trace to finish. */
enum { LOCK_PATIENCE_MS = 10 * 60 * 1000 };

static const char VERSION_1[] = {
#include "formats/store/version_1.sql.inc"
};

static const char VERSION_2[] = {
#include "formats/store/version_2.sql.inc"
};

static const char *const VERSIONS[STORE_VERSION] = {VERSION_1, VERSION_2};

static struct store *store_new(const char *path)
{
    struct store *store = NEW(struct store);
    store->path = str_copy(path);
    return store;
}

static void connect_to(struct store *store, const char *location, int flags)
{
    store_check(store,
                sqlite3_open_v2(location, &store->database, flags | SQLITE_OPEN_NOMUTEX, NULL));
    sqlite3_busy_timeout(store->database, LOCK_PATIENCE_MS);
    /* A store may come from anyone. */
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_TRUSTED_SCHEMA, 0, NULL);
}

/* "./" keeps SQLite from reading a meaning into names such as ":memory:" and "file:x". */
static void connect_to_file(struct store *store, int flags)
{
    AUTO_FREE char *path = host_native_path(store->path);
    AUTO_FREE char *location = str_format("%s%s", path_is_absolute(path) ? "" : "./", path);
    connect_to(store, location, flags);
}

static bool is_blank(struct store *store)
{
    return !store_ask(store, "PRAGMA application_id") &&
           !store_ask(store, "SELECT count(*) FROM sqlite_schema");
}

int64_t store_version(struct store *store)
{
    return store_ask(store, "PRAGMA user_version");
}

static void check_version(struct store *store)
{
    int64_t version = store_version(store);
    if (store_ask(store, "PRAGMA application_id") != APPLICATION_ID || version < 1)
        store_fail(store, error_new("an SQLite database, but not a netpgo store. Name a new file, "
                                    "or one that 'netpgo import' wrote"));
    else if (version > STORE_VERSION)
        store_fail(store, error_new("the store has version %" PRId64 ", and this netpgo knows "
                                    "versions up to %d. Upgrade netpgo",
                                    version, STORE_VERSION));
}

static npgo_error *hand_over(struct store *opened, struct store **store)
{
    npgo_error *error = store_status(opened);
    if (error)
        store_close(opened);
    else
        *store = opened;
    return error;
}

static npgo_error *hand_over_to_read(struct store *opened, struct store **store)
{
    store_run(opened, "PRAGMA query_only = ON", 0);
    check_version(opened);
    return hand_over(opened, store);
}

npgo_error *store_open_to_read(const char *path, struct store **store)
{
    struct store *opened = store_new(path);
    /* Only a connection that may write can roll back what a killed import left half done. SQLite
     * falls back to reading alone if the file is protected. */
    connect_to_file(opened, SQLITE_OPEN_READWRITE);
    return hand_over_to_read(opened, store);
}

npgo_error *store_open_bytes(const char *name, struct bytes image, struct store **store)
{
    struct store *opened = store_new(name);
    connect_to(opened, ":memory:", SQLITE_OPEN_READWRITE);
    uint8_t *copy = sqlite3_malloc64(image.size);
    if (!copy)
        store_fail(opened, error_new("the store is too large to read from a pipe. Name its file"));
    else
        store_check(opened, sqlite3_deserialize(
                                opened->database, "main", memcpy(copy, image.data, image.size),
                                (int64_t)image.size, (int64_t)image.size,
                                SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_READONLY));
    return hand_over_to_read(opened, store);
}

npgo_error *store_open_to_write(const char *path, struct store **store)
{
    struct store *opened = store_new(path);
    AUTO_FREE char *folder = path_folder(path);
    if (strcmp(path, "-") == 0 || file_is_folder(path)) {
        store_fail(opened, error_usage("a store must be a file. Name one, such as app.db"));
    } else if (!file_is_folder(folder)) {
        store_fail(opened, error_new("cannot write: there is no folder %s", folder));
    } else if (file_is_regular(path)) {
        connect_to_file(opened, SQLITE_OPEN_READWRITE);
        store_run(opened, "BEGIN", 0); /* another import may be creating the schema just now */
        if (!is_blank(opened))
            check_version(opened);
        store_run(opened, "COMMIT", 0);
    }
    return hand_over(opened, store);
}

npgo_error *store_open_temporary(const char *name, struct store **store)
{
    struct store *opened = store_new(name);
    connect_to(opened, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    return hand_over(opened, store);
}

int64_t store_begin_writing(struct store *store, bool is_much)
{
    if (!store->database)
        connect_to_file(store, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    /* FULL adds a flush that puts a journal's pages before its header, and a new store's has none.
     */
    store_run(store,
              store_ask(store, "PRAGMA page_count") ? "PRAGMA synchronous = FULL"
                                                    : "PRAGMA synchronous = NORMAL",
              0);
    /* Large pages are quicker to fill and to write, but every table and index takes at least one.
     * Only a new store heeds this. */
    if (is_much)
        store_run(store, "PRAGMA page_size = 16384", 0);
    store_run(store, "BEGIN IMMEDIATE", 0);
    bool is_new = is_blank(store);
    if (!is_new)
        check_version(store);
    int64_t version = is_new || store->failure ? 0 : store_version(store);
    for (int64_t next = version; next < STORE_VERSION; next++)
        store_run(store, VERSIONS[next], 0);
    if (version < STORE_VERSION)
        store_write_views(store, !is_new);
    return version;
}

npgo_error *store_end(struct store *store)
{
    store_run(store, "COMMIT", 0);
    if (store->failure)
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    return store_status(store);
}

void store_close(struct store *store)
{
    sqlite3_close(store->database);
    npgo_error_free(store->failure);
    free(store->path);
    free(store);
}
