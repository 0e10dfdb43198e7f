/* All that differs between Linux, macOS and Windows, the diagnostics layer's own aside.
 *
 * A call that takes a path comes from here, never from the C library: on Windows these take UTF-8
 * and paths of any length. They follow POSIX, and fail with -1 (or NULL) and errno. Descriptors are
 * binary and not inherited; read, write, lseek, close and fdopen work on them everywhere.
 *
 * host/files.c serves every host through libuv. Each other file of host/ is one system's. */
#pragma once

#include "base/vec.h"

#include <fcntl.h>
#include <sys/stat.h>

enum host_system { HOST_LINUX, HOST_MACOS, HOST_WINDOWS };

extern const struct host_facts {
    enum host_system system;
    const char *path_separators; /* "/" is always one */
    const char *list_separator;  /* as in PATH */
    const char *null_device;
    const char *program_suffix;
    bool names_ignore_case; /* as the system is installed */
} HOST;

struct host_status {
    unsigned mode; /* for S_ISREG and its kin, and the permissions */
    uint64_t size, device, inode, group;
    int64_t modified, changed; /* nanoseconds since 1970; no copy can set the second back */
    uint64_t owner;
};

/* `flags` are O_RDONLY, O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_APPEND and O_NONBLOCK. */
int host_open(const char *path, int flags, unsigned mode);
int host_stat(const char *path, struct host_status *status);
int host_lstat(const char *path, struct host_status *status);
int host_fstat(int descriptor, struct host_status *status);
int host_access(const char *path, int rights);
int host_chmod(const char *path, unsigned mode);
int host_chgrp(const char *path, uint64_t group);
int host_chown(const char *path, uint64_t owner);
int host_mkdir(const char *path, unsigned mode);
/* A file, a link or an empty folder. */
int host_remove(const char *path);
/* Replaces a file at `to`, even one that is open. */
int host_rename(const char *from, const char *to);
int host_link(const char *from, const char *to);
/* A new file that shares its blocks with the old, where the file system can do that. */
int host_clone(const char *from, const char *to);
/* Absolute, with no links, and with / between its parts. The caller frees it. */
char *host_realpath(const char *path);
/* Appends the names in a folder, in byte order and without "." and "..". */
int host_list(const char *folder, string_vec *names);
/* Each fills in the six Xs that `path` ends with. The file's gives a descriptor. */
int host_mkdtemp(char *path);
int host_mkstemp(char *path);

/* As another library must be given it. The caller frees it. */
char *host_native_path(const char *path);

int host_duplicate(int descriptor);
int64_t host_read_at(int descriptor, void *target, size_t size, uint64_t offset);
int64_t host_write_at(int descriptor, const void *source, size_t size, uint64_t offset);
/* For reading. */
const void *host_map(int descriptor, size_t size);
void host_unmap(struct bytes mapping);
/* Gives the room of bytes that are no longer needed back to the system, where it can take it. */
void host_discard(int descriptor, uint64_t offset, uint64_t size);
/* A file to write that has no name until host_give_name. Only Linux has them. */
int host_open_unnamed(const char *folder, unsigned mode);
int host_give_name(const char *path, int descriptor);

bool host_is_terminal(int descriptor);
/* Whether a pipe has data, or ends, within this time. */
bool host_pipe_is_ready(int descriptor, unsigned patience_ms);
/* The one that this thread runs on, or else a number that tends to differ between threads. */
unsigned host_processor(void);
/* Where large temporary files go unless TMPDIR says otherwise. */
const char *host_temporary_folder(void);
/* The user's, or NULL. */
const char *host_home_folder(void);

/* The errno value for a libuv call's failure, and the words for any errno value. */
int host_errno(int libuv_status);
int host_errno_of_system(int code); /* for GetLastError's, on Windows */
const char *host_error_text(int number);

/* For a program's main: makes the standard streams binary and the console take UTF-8 and colours,
 * and turns the faults of files that would end the process in silence into errors. */
void host_prepare_program(void);
/* Has the allocator trade some memory for speed, where it can be told to. */
void host_tune_allocator(void);
