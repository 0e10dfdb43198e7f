#include "diagnostics/procfs.h"

#include "base/file.h"
#include "base/text.h"

#include <dirent.h>
#include <fcntl.h>

/* Counted from the state, the first field after the name. */
enum { FIELD_STATE = 0, FIELD_GROUP = 2, FIELD_START = 19 };

static struct buffer read_entry(int process_id, const char *name)
{
    struct buffer contents = {0};
    AUTO_FREE char *path = str_format("/proc/%d/%s", process_id, name);
    AUTO(file_close) int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0)
        npgo_error_free(file_read_rest(descriptor, &contents));
    return contents;
}

/* An entry that holds strings, each closed by a NUL. */
static string_vec read_strings(int process_id, const char *name)
{
    string_vec strings = {0};
    AUTO(buffer_free) struct buffer contents = read_entry(process_id, name);
    const char *all = buffer_string(&contents);
    for (size_t at = 0; at < contents.size; at += strlen(all + at) + 1)
        vec_push(&strings, str_copy(all + at));
    return strings;
}

struct procfs_status procfs_status(int process_id)
{
    struct procfs_status status = {0};
    /* The main thread's entry says the same as the process's. qemu-user makes up the latter for its
     * own process, with a start time that can be a tick off. */
    AUTO_FREE char *entry = str_format("task/%d/stat", process_id);
    AUTO(buffer_free) struct buffer contents = read_entry(process_id, entry);
    char *name_end = strrchr(buffer_string(&contents), ')');
    char *rest = name_end ? text_trim(name_end + 1) : NULL;
    for (int index = 0; rest && index <= FIELD_START; index++) {
        const char *field = strsep(&rest, " ");
        if (index == FIELD_STATE)
            status.running = *field != 'Z' && *field != 'X';
        else if (index == FIELD_GROUP)
            status.group = atoi(field);
        else if (index == FIELD_START)
            status.start_ticks = strtoull(field, NULL, 10);
    }
    return status;
}

bool procfs_group_lives(int group)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return true;
    bool lives = false;
    for (const struct dirent *entry; !lives && (entry = readdir(processes));) {
        struct procfs_status status = procfs_status(atoi(entry->d_name));
        lives = status.running && status.group == group;
    }
    closedir(processes);
    return lives;
}

int procfs_inner_id(int process_id)
{
    AUTO(buffer_free) struct buffer contents = read_entry(process_id, "status");
    char *line = strstr(buffer_string(&contents), "\nNSpid:\t");
    if (!line)
        return process_id;
    line++;
    return atoi(strrchr(strsep(&line, "\n"), '\t'));
}

string_vec procfs_arguments(int process_id)
{
    return read_strings(process_id, "cmdline");
}

char *procfs_program(int process_id)
{
    AUTO_FREE char *link = str_format("/proc/%d/exe", process_id);
    return realpath(link, NULL);
}

char *procfs_working_folder(int process_id)
{
    AUTO_FREE char *link = str_format("/proc/%d/cwd", process_id);
    return realpath(link, NULL);
}

string_vec procfs_settings(int process_id)
{
    return read_strings(process_id, "environ");
}

char *procfs_setting(int process_id, const char *name)
{
    AUTO(string_vec_free) string_vec settings = procfs_settings(process_id);
    size_t size = strlen(name);
    VEC_EACH (setting, &settings)
        if (strncmp(*setting, name, size) == 0 && (*setting)[size] == '=')
            return str_copy(*setting + size + 1);
    return NULL;
}
