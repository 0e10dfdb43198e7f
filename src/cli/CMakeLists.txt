include(command_table.cmake)

file(GLOB shared_sources CONFIGURE_DEPENDS *.c)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
netpgo_command_table(${NETPGO_GENERATED}/all_commands.c ${command_sources})

add_executable(netpgo ${shared_sources} ${command_sources} ${NETPGO_GENERATED}/all_commands.c)
# SQLite binds hundreds of its own symbols as it loads, and each is sought in the libraries before it.
target_link_libraries(netpgo PRIVATE netpgo_static PkgConfig::sqlite3)
