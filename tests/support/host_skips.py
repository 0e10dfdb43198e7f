"""The command-line tests that cannot judge another platform's program here, and why."""

LIMITS = [
    "test_while_a_file_is_written",
    "test_a_full_disk",
    "test_while_a_trace_is_imported[full disk]",
    "test_a_first_import_that_fails",
]
PRELOADING = ["test_a_temporary_file_that_cannot_be_read_back", "test_a_mapping_that_fails"]
FLOOD = "test_400_megabytes_convert_in_32"

# For each reason, parts of the tests' names.
SKIPS: dict[str, dict[str, list[str]]] = {
    "win-x64": {
        "CTF is for Linux": ["test_babeltrace.py"],
        "ulimit and preloading would act on Wine": [*LIMITS, *PRELOADING, FLOOD],
        "Windows has no SIGPIPE, SIGTERM or sh": [
            "test_a_closed_pipe_ends_the_command_quietly_or_clearly",
            "test_a_signal_passed_on_twice",
            "test_blocked_signals_and_a_launched_command",
            "test_a_command_that_is_not_dotnet",
            "test_an_app_that_ignores_sigterm",
        ],
        "Windows has no modes, and no ? in a file's name": [
            "test_replacing_a_file_keeps_it_private",
            "test_the_name_of_a_store_is_only_a_name",
        ],
        "a named pipe is no file; test_windows.py has its own cases": [
            "test_a_second_runtime_on_the_port_is_resumed",
            "test_only_a_dead_socket_is_removed",
            "test_ps_and_attach_pass_over_stale_sockets",
            "test_a_dead_router_does_not_hide",
            "test_it_is_found_by_pid_under_dsrouters_name",
        ],
        "a named pipe has no half-close": ["test_many_routes_at_once_with_half_closes"],
        "a Windows command line holds 32,767 characters": ["test_a_wrong_call_is_refused[long]"],
        "Debian has no adb.exe": [
            "test_android_makes",
            "test_a_mapping_that_was_there_before",
            "test_another_phones_mapping",
            "test_a_second_phone",
            "test_collect_reaches_android",
        ],
    },
    "linux-arm64": {
        "libbabeltrace2 is installed only for x64": ["test_babeltrace.py"],
        "preloading would act on qemu": [*PRELOADING, "killed]"],
        "qemu itself does not fit in a cap on memory": [
            "test_limits.py",
            "test_memory_does_not_grow_with_the_runs",
            FLOOD,
        ],
    },
}
