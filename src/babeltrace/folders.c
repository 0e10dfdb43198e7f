#include "babeltrace/folders.h"

#include "base/file.h"
#include "base/output.h"
#include "base/scratch.h"

#include <errno.h>

#define METADATA "metadata"
/* The file name that Babeltrace gives our one stream, and the text that marks metadata as ours. */
#define OWN_STREAM "stream"
#define OWN_MARK "tracer_name = \"netpgo\""

enum { PIECE_SIZE = 1 << 18, PRIVATE_FOLDER = 0700 };

static bool starts_user_trace(const char *file)
{
    AUTO_FREE char *folder = path_folder(file);
    return strcmp(path_name(file), METADATA) == 0 && strcmp(path_name(folder), "kernel") != 0;
}

/* Follows no link. */
static void find_traces(const char *folder, string_vec *traces)
{
    AUTO(string_vec_free) string_vec names = {0};
    host_list(folder, &names);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = str_format("%s/%s", folder, *name);
        struct host_status status = {0};
        host_lstat(path, &status);
        if (S_ISDIR(status.mode))
            find_traces(path, traces);
        else if (S_ISREG(status.mode) && starts_user_trace(path))
            vec_push(traces, str_copy(folder));
    }
}

npgo_error *ctf_read_folder(const char *path, struct event_stream *stream)
{
    AUTO(string_vec_free) string_vec folders = {0};
    AUTO_FREE char *root = path_trim(str_copy(path));
    find_traces(root, &folders);
    if (!folders.count)
        return error_new("not a trace but a folder, and no CTF trace is in it. Name a .nettrace "
                         "file, or the folder of an LTTng session");
    const struct ctf_module *module;
    TRY(ctf_module_load(&module));
    return module->read(&folders, stream);
}

static npgo_error *extract_entry(struct zip *zip, const char *path)
{
    AUTO(output_close) struct output output = {0};
    TRY(output_open(&output, path));
    AUTO_FREE uint8_t *piece = mem_resize(NULL, 1, PIECE_SIZE);
    for (size_t got = PIECE_SIZE; got == PIECE_SIZE && !ferror(output.stream);) {
        TRY(zip_read(zip, piece, PIECE_SIZE, &got));
        fwrite(piece, 1, got, output.stream);
    }
    return output_commit(&output);
}

/* Folders and streams are unpacked under numbers, so a name in the zip never becomes a path. */
static npgo_error *extract_traces(struct zip *zip, const struct interner *traces,
                                  const char *scratch)
{
    struct zip_entry entry;
    for (size_t number = 0;; number++) {
        TRY(zip_next(zip, &entry));
        if (!entry.name)
            return NULL;
        AUTO_FREE char *folder = path_folder(entry.name);
        uint32_t trace = interner_find(traces, folder, strlen(folder));
        if (!trace || *path_name(entry.name) == '.')
            continue;
        AUTO_FREE char *target = str_format("%s/%u", scratch, trace);
        host_mkdir(target, PRIVATE_FOLDER);
        AUTO_FREE char *file = starts_user_trace(entry.name) ? str_format("%s/" METADATA, target)
                                                             : str_format("%s/%zu", target, number);
        TRY(extract_entry(zip, file));
    }
}

npgo_error *ctf_read_zip(struct zip *zip, struct event_stream *stream, bool *found)
{
    AUTO(interner_free) struct interner traces = {0};
    for (struct zip_entry entry = {""}; entry.name;) {
        TRY(zip_next(zip, &entry));
        AUTO_FREE char *folder =
            entry.name && starts_user_trace(entry.name) ? path_folder(entry.name) : NULL;
        if (folder)
            interner_add_string(&traces, folder);
    }
    *found = traces.entries.count;
    if (!*found)
        return NULL;
    AUTO(scratch_remove) char *scratch = NULL;
    TRY(scratch_make(file_temporary_folder(), &scratch));
    TRY(extract_traces(zip, &traces, scratch));
    return ctf_read_folder(scratch, stream);
}

static bool is_own_file(const char *folder, const char *name)
{
    AUTO_FREE char *file = str_format("%s/%s", folder, name);
    struct host_status status;
    if ((strcmp(name, METADATA) != 0 && strcmp(name, OWN_STREAM) != 0) ||
        host_lstat(file, &status) != 0 || !S_ISREG(status.mode))
        return false;
    AUTO_FREE char *path = str_format("%s/" METADATA, folder);
    AUTO(file_contents_free) struct file_contents metadata = {0};
    AUTO_PTR(npgo_error_free) npgo_error *error = file_load_regular(path, &metadata);
    return !error && metadata.bytes.size &&
           memmem(metadata.bytes.data, metadata.bytes.size, OWN_MARK, strlen(OWN_MARK));
}

static bool may_replace(const char *path)
{
    AUTO(string_vec_free) string_vec names = {0};
    if (host_list(path, &names) != 0)
        return host_lstat(path, &(struct host_status){0}) != 0;
    VEC_EACH (name, &names)
        if (!is_own_file(path, *name))
            return false;
    return true;
}

npgo_error *ctf_output_open(struct ctf_output *output, const char *path,
                            struct event_stream *stream)
{
    *output = (struct ctf_output){.path = path};
    if (strcmp(path, "-") == 0 || !*path)
        return error_usage("a CTF trace is a folder. Name one with -o");
    if (!may_replace(path))
        return error_new("%s: it exists, and is not an earlier output. Name a new folder", path);
    TRY(ctf_module_load(&output->module));
    AUTO_FREE char *trimmed = path_trim(str_copy(path));
    AUTO_FREE char *parent =
        file_is_folder(path) ? str_format("%s/..", path) : path_folder(trimmed);
    TRY(scratch_make(parent, &output->scratch));
    output->made = str_format("%s/trace", output->scratch);
    return output->module->begin_writing(output->made, stream, &output->writer);
}

static bool move_file(const struct ctf_output *output, const char *name)
{
    AUTO_FREE char *from = str_format("%s/%s", output->made, name);
    AUTO_FREE char *to = str_format("%s/%s", output->path, name);
    return host_rename(from, to) == 0;
}

npgo_error *ctf_output_commit(struct ctf_output *output)
{
    TRY(error_within(output->module->finish_writing(output->writer), "%s", output->path));
    bool is_moved = file_is_folder(output->path)
                        ? move_file(output, METADATA) && move_file(output, OWN_STREAM)
                        : host_rename(output->made, output->path) == 0;
    return is_moved ? NULL : error_system(errno, "%s: cannot write", output->path);
}

void ctf_output_close(struct ctf_output *output)
{
    if (output->writer)
        output->module->free_writer(TAKE(output->writer));
    scratch_remove(&output->scratch);
    free(TAKE(output->made));
}
