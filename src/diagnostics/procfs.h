/* What Linux's /proc says about other processes. Any of them may end at any moment, so what cannot
 * be read is simply absent. */
#pragma once

#include "base/vec.h"

struct procfs_status {
    bool running; /* neither gone nor a zombie */
    int group;
    uint64_t start_ticks; /* since boot: the key in the name of a runtime's socket */
};

struct procfs_status procfs_status(int process_id);
bool procfs_group_lives(int group);
/* The id that the process knows itself by, which differs inside a container. */
int procfs_inner_id(int process_id);

/* The caller frees these. */
string_vec procfs_arguments(int process_id);
string_vec procfs_settings(int process_id); /* NAME=VALUE, as it was started with them */
char *procfs_program(int process_id);
char *procfs_working_folder(int process_id);
char *procfs_setting(int process_id, const char *name);
