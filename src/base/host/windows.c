/* The program's manifest makes UTF-8 its code page, so arguments and the environment need no
 * conversion. Paths do not count on that, since the library may be part of another program. */
#include "base/host.h"

#ifdef _WIN32
#include "base/fatal.h"
#include "base/file.h"
#include "base/text.h"

#include <errno.h>
#include <io.h>
#include <stdio.h>
#include <uv.h>
#include <winioctl.h>

enum {
    LONGEST_PLAIN_PATH = MAX_PATH - 13, /* a folder's must leave room for an 8.3 name */
    RENAME_ATTEMPTS = 40,
    RENAME_PAUSE_MS = 50,
    FIRST_LIBUV_NUMBER = 3000,
};

const struct host_facts HOST = {HOST_WINDOWS, "/\\", ";", "NUL", ".exe", .names_ignore_case = true};

static wchar_t *widen(const char *text)
{
    struct buffer wide = {0};
    text_to_utf16(&wide, text);
    buffer_u16(&wide, 0);
    return (wchar_t *)wide.data;
}

/* A long path must be absolute, in normal form and marked with \\?\. */
char *host_native_path(const char *path)
{
    AUTO_FREE wchar_t *wide = widen(path);
    DWORD size = GetFullPathNameW(wide, 0, NULL, NULL);
    if (size <= LONGEST_PLAIN_PATH || text_starts_with(path, "\\\\?\\"))
        return str_copy(path);
    AUTO_FREE wchar_t *full = NEW_ARRAY(wchar_t, size);
    GetFullPathNameW(wide, size, full, NULL);
    bool is_share = full[0] == '\\';
    struct buffer marked = {0};
    buffer_format(&marked, "%s", is_share ? "\\\\?\\UNC" : "\\\\?\\");
    text_from_utf16(&marked, (struct bytes){(const uint8_t *)(full + is_share),
                                            wcslen(full + is_share) * sizeof *full});
    return buffer_take_string(&marked);
}

static int fail_with_last_error(void)
{
    errno = host_errno_of_system((int)GetLastError());
    return -1;
}

static wchar_t *wide_path(const char *path)
{
    AUTO_FREE char *native = host_native_path(path);
    return widen(native);
}

static bool move(const char *from, const char *to)
{
    AUTO_FREE wchar_t *wide_from = wide_path(from), *wide_to = wide_path(to);
    return MoveFileExW(wide_from, wide_to, MOVEFILE_REPLACE_EXISTING) ||
           fail_with_last_error() == 0;
}

/* Unlike a move, this keeps who may read the file, and works on one that is open, by moving it
 * aside. */
static bool replace(const char *from, const char *to)
{
    AUTO_FREE char *aside = str_format("%s.old", from);
    AUTO_FREE wchar_t *made = wide_path(from), *target = wide_path(to), *old = wide_path(aside);
    if (ReplaceFileW(target, made, old, REPLACEFILE_IGNORE_MERGE_ERRORS, NULL, NULL)) {
        host_remove(aside);
        return true;
    }
    if (GetLastError() == ERROR_UNABLE_TO_MOVE_REPLACEMENT_2)
        move(aside, to);
    errno = GetLastError() == ERROR_ACCESS_DENIED ? EACCES : EBUSY;
    return false;
}

/* Virus scanners and indexers hold new files for a moment. */
int host_rename(const char *from, const char *to)
{
    for (int attempt = 1;; attempt++) {
        if (file_is_regular(to) ? replace(from, to) : move(from, to))
            return 0;
        if (attempt == RENAME_ATTEMPTS || (errno != EACCES && errno != EBUSY))
            return -1;
        Sleep(RENAME_PAUSE_MS);
    }
}

static HANDLE handle_of(int descriptor)
{
    return uv_get_osfhandle(descriptor);
}

int host_duplicate(int descriptor)
{
    HANDLE self = GetCurrentProcess(), copy;
    if (!DuplicateHandle(self, handle_of(descriptor), self, &copy, 0, FALSE, DUPLICATE_SAME_ACCESS))
        return fail_with_last_error();
    return uv_open_osfhandle(copy);
}

const void *host_map(int descriptor, size_t size)
{
    HANDLE section = CreateFileMappingW(handle_of(descriptor), NULL, PAGE_READONLY, 0, 0, NULL);
    void *view = section ? MapViewOfFile(section, FILE_MAP_READ, 0, 0, size) : NULL;
    if (!view)
        fail_with_last_error();
    if (section)
        CloseHandle(section);
    return view;
}

void host_unmap(struct bytes mapping)
{
    UnmapViewOfFile(mapping.data);
}

void host_discard(int descriptor, uint64_t offset, uint64_t size)
{
    DWORD returned;
    FILE_ZERO_DATA_INFORMATION range = {{.QuadPart = (LONGLONG)offset},
                                        {.QuadPart = (LONGLONG)(offset + size)}};
    HANDLE file = handle_of(descriptor);
    if (DeviceIoControl(file, FSCTL_SET_SPARSE, NULL, 0, NULL, 0, &returned, NULL))
        DeviceIoControl(file, FSCTL_SET_ZERO_DATA, &range, sizeof range, NULL, 0, &returned, NULL);
}

unsigned host_processor(void)
{
    return GetCurrentProcessorNumber();
}

const char *host_temporary_folder(void)
{
    const char *folder = getenv("TMP") ? getenv("TMP") : getenv("TEMP");
    return folder ? folder : ".";
}

const char *host_home_folder(void)
{
    return getenv("USERPROFILE");
}

/* Those that the C library has no number for keep libuv's, which are larger. */
int host_errno(int libuv_status)
{
    static const int NUMBERS[][2] = {
        {UV_ENOENT, ENOENT}, {UV_EEXIST, EEXIST},   {UV_EACCES, EACCES}, {UV_EPERM, EACCES},
        {UV_EISDIR, EISDIR}, {UV_ENOTDIR, ENOTDIR}, {UV_ENOMEM, ENOMEM}, {UV_EMFILE, EMFILE},
        {UV_ENOSPC, ENOSPC}, {UV_EBUSY, EBUSY},     {UV_EIO, EIO},       {UV_ENOTEMPTY, ENOTEMPTY}};
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++)
        if (NUMBERS[i][0] == libuv_status)
            return NUMBERS[i][1];
    return -libuv_status;
}

const char *host_error_text(int number)
{
    if (number == EINVAL && (_doserrno == ERROR_NO_DATA || _doserrno == ERROR_BROKEN_PIPE))
        number = EPIPE;
    if (number == EBUSY)
        return "Another program has it open";
    return number >= FIRST_LIBUV_NUMBER ? uv_strerror(-number) : strerror(number);
}

static LONG WINAPI on_exception(EXCEPTION_POINTERS *exception)
{
    if (exception->ExceptionRecord->ExceptionCode == EXCEPTION_IN_PAGE_ERROR)
        fatal_lost_mapping();
    return EXCEPTION_CONTINUE_SEARCH;
}

/* The code pages are the console's, and outlive us. */
static UINT earlier_input_page, earlier_output_page;

static void restore_console(void)
{
    fflush(stdout);
    SetConsoleCP(earlier_input_page);
    SetConsoleOutputCP(earlier_output_page);
}

void host_prepare_program(void)
{
    for (int stream = 0; stream <= 2; stream++) {
        DWORD mode;
        if (!GetConsoleMode(handle_of(stream), &mode))
            _setmode(stream, _O_BINARY);
        else if (stream)
            SetConsoleMode(handle_of(stream), mode | ENABLE_VIRTUAL_TERMINAL_PROCESSING);
    }
    earlier_input_page = GetConsoleCP();
    earlier_output_page = GetConsoleOutputCP();
    if (SetConsoleOutputCP(CP_UTF8) && SetConsoleCP(CP_UTF8))
        atexit(restore_console);
    AddVectoredExceptionHandler(false, on_exception);
}

bool host_pipe_is_ready(int descriptor, unsigned patience_ms)
{
    enum { STEP_MS = 10 };
    for (unsigned waited = 0; waited < patience_ms; waited += STEP_MS, Sleep(STEP_MS)) {
        DWORD size = 0;
        if (!PeekNamedPipe(uv_get_osfhandle(descriptor), NULL, 0, NULL, &size, NULL) || size)
            return true;
    }
    return false;
}
#endif
