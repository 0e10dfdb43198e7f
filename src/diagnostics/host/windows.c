/* The console, children and other processes, on Windows. */
#include "diagnostics/host.h"

#ifdef _WIN32
#include "base/text.h"
#include "diagnostics/child.h"

#include <psapi.h>
#include <winternl.h>

enum { LONGEST_PATH = 32768, STATUS_OF_KILLED = 137 /* as a shell gives SIGKILL */ };

static void close_handle(HANDLE *handle)
{
    if (*handle)
        CloseHandle(*handle);
}

static int read_console_keys(HANDLE input, char *keys, size_t size)
{
    int count = 0;
    INPUT_RECORD record;
    for (DWORD waiting; (size_t)count < size && PeekConsoleInputA(input, &record, 1, &waiting) &&
                        waiting && ReadConsoleInputA(input, &record, 1, &waiting);) {
        const KEY_EVENT_RECORD *key = &record.Event.KeyEvent;
        if (record.EventType == KEY_EVENT && key->bKeyDown && key->uChar.AsciiChar)
            keys[count++] = key->uChar.AsciiChar;
    }
    return count;
}

int host_read_keys(char *keys, size_t size)
{
    HANDLE input = GetStdHandle(STD_INPUT_HANDLE);
    if (host_is_terminal(0))
        return read_console_keys(input, keys, size);
    DWORD count;
    if (!PeekNamedPipe(input, NULL, 0, NULL, &count, NULL))
        return -1;
    return !count || ReadFile(input, keys, MIN_OF(count, (DWORD)size), &count, NULL) ? (int)count
                                                                                     : -1;
}

bool host_ignores_signal(int number)
{
    (void)number;
    return false;
}

bool host_hold_sigpipe(void)
{
    return false;
}

void host_release_sigpipe(void)
{
}

static JOBOBJECT_BASIC_ACCOUNTING_INFORMATION account_of(const struct child *child)
{
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION account = {0};
    if (child->job)
        QueryInformationJobObject(child->job, JobObjectBasicAccountingInformation, &account,
                                  sizeof account, NULL);
    return account;
}

static void on_child_exit(uv_process_t *process, int64_t status, int signal)
{
    (void)signal;
    struct child *child = (struct child *)process;
    child->exited = true;
    child->ended_at = uv_hrtime();
    child->status = (int)status;
    union {
        FILETIME time;
        int64_t ticks;
    } unused, kernel = {0}, user = {0};
    GetProcessTimes(process->process_handle, &unused.time, &unused.time, &kernel.time, &user.time);
    JOBOBJECT_BASIC_ACCOUNTING_INFORMATION all = account_of(child);
    int64_t ticks_of_all = all.TotalKernelTime.QuadPart + all.TotalUserTime.QuadPart;
    child->processor_seconds = (double)MAX_OF(kernel.ticks + user.ticks, ticks_of_all) / 1e7;
    PROCESS_MEMORY_COUNTERS memory = {0};
    GetProcessMemoryInfo(process->process_handle, &memory, sizeof memory);
    child->peak_bytes = memory.PeakWorkingSetSize;
}

/* The child shares our console, or it could not write there. It inherits ignoring Ctrl-C. */
int host_spawn(uv_loop_t *loop, uv_process_options_t options, struct child *child)
{
    options.exit_cb = on_child_exit;
    SetConsoleCtrlHandler(NULL, true);
    int status = uv_spawn(loop, &child->watcher.process, &options);
    SetConsoleCtrlHandler(NULL, false);
    child->id = child->watcher.process.pid;
    /* What is in a job ends with us. */
    if (status == 0 && !child->may_leave_a_server && (child->job = CreateJobObjectW(NULL, NULL)))
        AssignProcessToJobObject(child->job, child->watcher.process.process_handle);
    return status;
}

bool host_group_lives(const struct child *child)
{
    return account_of(child).ActiveProcesses > 0;
}

void host_end_group(const struct child *child, bool kills)
{
    (void)kills;
    if (child->job)
        TerminateJobObject(child->job, STATUS_OF_KILLED);
    TerminateProcess(child->watcher.process.process_handle, STATUS_OF_KILLED);
}

void host_forget_group(struct child *child)
{
    close_handle(&child->job);
}

struct host_process host_process(int id)
{
    AUTO(close_handle) HANDLE process = OpenProcess(SYNCHRONIZE, false, (DWORD)id);
    return (struct host_process){process ? WaitForSingleObject(process, 0) == WAIT_TIMEOUT
                                         : GetLastError() == ERROR_ACCESS_DENIED};
}

static char *narrow(const wchar_t *text, size_t size)
{
    struct buffer out = {0};
    text_from_utf16(&out, (struct bytes){(const uint8_t *)text, size});
    return buffer_take_string(&out);
}

static char *command_line_of(int id)
{
    AUTO(close_handle)
    HANDLE process = OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, false, (DWORD)id);
    PROCESS_BASIC_INFORMATION basics;
    PEB block;
    RTL_USER_PROCESS_PARAMETERS given;
    if (!process ||
        NtQueryInformationProcess(process, ProcessBasicInformation, &basics, sizeof basics, NULL) ||
        !ReadProcessMemory(process, basics.PebBaseAddress, &block, sizeof block, NULL) ||
        !ReadProcessMemory(process, block.ProcessParameters, &given, sizeof given, NULL))
        return str_copy("");
    UNICODE_STRING line = given.CommandLine;
    AUTO_FREE wchar_t *wide = mem_new(line.Length, 1);
    return narrow(
        wide, ReadProcessMemory(process, line.Buffer, wide, line.Length, NULL) ? line.Length : 0);
}

/* Near enough for a listing. CommandLineToArgvW would load the shell's library at every start. */
string_vec host_process_arguments(int id)
{
    string_vec arguments = {0};
    AUTO_FREE char *line = command_line_of(id);
    for (const char *at = line; *(at += strspn(at, " \t"));) {
        struct buffer word = {0};
        for (bool is_quoted = false; *at && (is_quoted || !strchr(" \t", *at)); at++) {
            if (*at == '"')
                is_quoted = !is_quoted;
            else
                buffer_u8(&word, (uint8_t)(text_starts_with(at, "\\\"") ? *++at : *at));
        }
        vec_push(&arguments, buffer_take_string(&word));
    }
    return arguments;
}

char *host_process_program(int id)
{
    AUTO(close_handle)
    HANDLE process = OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, false, (DWORD)id);
    DWORD size = LONGEST_PATH;
    AUTO_FREE wchar_t *path = NEW_ARRAY(wchar_t, size);
    bool found = process && QueryFullProcessImageNameW(process, 0, path, &size);
    return found ? narrow(path, size * sizeof *path) : NULL;
}
#endif
