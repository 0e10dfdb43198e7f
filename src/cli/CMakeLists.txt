include(command_table.cmake)

file(GLOB shared_sources CONFIGURE_DEPENDS *.c)
file(GLOB command_sources CONFIGURE_DEPENDS commands/*.c)
netpgo_command_table(${NETPGO_GENERATED}/all_commands.c ${command_sources})

add_executable(netpgo ${shared_sources} ${command_sources} ${NETPGO_GENERATED}/all_commands.c)
# SQLite binds hundreds of its own symbols as it loads, and each is sought in the libraries before it.
target_link_libraries(netpgo PRIVATE netpgo_static PkgConfig::sqlite3)

if(WIN32)
  enable_language(RC)
  set(manifest ${PROJECT_SOURCE_DIR}/formats/packaging/netpgo.manifest)
  file(CONFIGURE OUTPUT ${NETPGO_GENERATED}/netpgo.rc CONTENT "1 24 \"${manifest}\"\n")
  target_sources(netpgo PRIVATE ${NETPGO_GENERATED}/netpgo.rc)
  # What Linux and macOS give; threads take it too.
  target_link_options(netpgo PRIVATE LINKER:--stack,8388608)
endif()

# netpgo-device has only collect, ps and route. The linker drops what they do not reach.
set(device_commands collect.c list_profiles.c ps.c route.c)
list(TRANSFORM device_commands PREPEND commands/)
netpgo_command_table(${NETPGO_GENERATED}/device_commands.c ${device_commands})
file(GLOB device_layers CONFIGURE_DEPENDS ../base/*.c ../base/host/*.c ../trace/*.c
     ../diagnostics/*.c ../diagnostics/host/*.c)
add_library(netpgo_device_parts STATIC EXCLUDE_FROM_ALL ${device_layers} ${shared_sources})
target_link_libraries(netpgo_device_parts PUBLIC netpgo_headers PkgConfig::libcjson PkgConfig::libuv
                      PkgConfig::libusbmuxd-2.0 PkgConfig::nettle wslay unistring m
                      $<TARGET_NAME_IF_EXISTS:PkgConfig::libelf>)
add_executable(netpgo-device EXCLUDE_FROM_ALL ${device_commands} device/traces_only.c
               ${NETPGO_GENERATED}/device_commands.c)
target_link_libraries(netpgo-device PRIVATE netpgo_device_parts)
