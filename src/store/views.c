#include "store/views.h"

#include "base/buffer.h"

#define CREATE_VIEW "CREATE VIEW "

static const char VIEWS[] = {
#include "formats/store/views.sql.inc"
};

static const char MEND_COMPILATIONS[] = {
#include "formats/store/mend_compilations.sql.inc"
};

static const char KEEP_MENDED[] = "CREATE TEMP TABLE mended AS SELECT * FROM temp.compilations;"
                                  "DROP VIEW temp.compilations;"
                                  "DELETE FROM compilations;"
                                  "INSERT INTO compilations SELECT * FROM mended;"
                                  "DROP TABLE mended";

void store_create_views(struct store *store)
{
    store_run(store, VIEWS, 0);
}

static bool is_up_to_date(struct store *store)
{
    return store_ask(store, "SELECT count(*) FROM sqlite_schema WHERE name = 'jit_compilations'");
}

/* Each view's statement from its name on; NULL after the last. */
static const char *next_view(const char *from)
{
    const char *found = strstr(from, CREATE_VIEW);
    return found ? found + strlen(CREATE_VIEW) : NULL;
}

void store_overlay_views(struct store *store)
{
    if (is_up_to_date(store))
        return;
    AUTO(buffer_free) struct buffer script = {0};
    buffer_text(&script, MEND_COMPILATIONS);
    for (const char *view = next_view(VIEWS); view; view = next_view(view))
        buffer_format(&script, "CREATE TEMP VIEW %.*s;", (int)strcspn(view, ";"), view);
    store_run(store, buffer_string(&script), 0);
}

/* Views that the store's owner added stay. */
void store_replace_views(struct store *store)
{
    if (is_up_to_date(store))
        return;
    AUTO(buffer_free) struct buffer script = {0};
    for (const char *view = next_view(VIEWS); view; view = next_view(view))
        buffer_format(&script, "DROP VIEW IF EXISTS %.*s;", (int)strcspn(view, " "), view);
    store_run(store, buffer_string(&script), 0);
    store_run(store, MEND_COMPILATIONS, 0);
    store_run(store, KEEP_MENDED, 0);
    store_create_views(store);
}
