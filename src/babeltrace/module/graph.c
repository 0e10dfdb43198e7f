#include "babeltrace/module/graph.h"

const struct ctf_module netpgo_ctf_module = {NETPGO_VERSION, ctf_read, ctf_begin_writing,
                                             ctf_finish_writing, ctf_free_writer};

npgo_error *graph_error(const char *doing)
{
    const bt_error *error = bt_current_thread_take_error();
    if (!error)
        return error_new("%s", doing);
    /* The first cause is the innermost. The library's own messages end in a dump of addresses. */
    const char *cause = bt_error_cause_get_message(bt_error_borrow_cause_by_index(error, 0));
    npgo_error *ours = error_new("%s (%.*s)", doing, (int)strcspn(cause, ":\n"), cause);
    bt_error_release(error);
    return ours;
}

npgo_error *graph_find_plugin(const char *name, const bt_plugin **plugin)
{
    const bt_bool in_environment = BT_TRUE, in_home = BT_FALSE, in_system = BT_TRUE,
                  built_in = BT_TRUE, fail_on_others = BT_FALSE;
    if (bt_plugin_find(name, in_environment, in_home, in_system, built_in, fail_on_others,
                       plugin) != BT_PLUGIN_FIND_STATUS_OK)
        return error_within(graph_error("it is not installed"), "Babeltrace's plug-in '%s'", name);
    return NULL;
}
