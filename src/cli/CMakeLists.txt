include(command_table.cmake)

file(GLOB shared_sources CONFIGURE_DEPENDS *.c)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
netpgo_command_table(${NETPGO_GENERATED}/all_commands.c ${command_sources})

add_executable(netpgo ${shared_sources} ${command_sources} ${NETPGO_GENERATED}/all_commands.c)
target_link_libraries(netpgo PRIVATE netpgo_static)
