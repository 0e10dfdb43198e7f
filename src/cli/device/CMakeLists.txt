# netpgo-device: collect, ps and route as one small static file. This replaces the ordinary build
# when NETPGO_DEVICE names an architecture; fetch.sh fills NETPGO_DEVICE_LIBRARIES for it.
include(../command_table.cmake)

set(src ${PROJECT_SOURCE_DIR}/src)
set(packages ${NETPGO_DEVICE_LIBRARIES}/${NETPGO_DEVICE}/usr)
set(sources ${NETPGO_DEVICE_LIBRARIES}/sources)
set(CMAKE_POSITION_INDEPENDENT_CODE OFF)
add_compile_options(-Os -fno-pie -ffunction-sections -fdata-sections -fno-asynchronous-unwind-tables)

file(GLOB outside_sources ${sources}/cjson/cJSON.c ${sources}/wslay/lib/*.c
  ${sources}/libplist/src/*.c ${sources}/libplist/libcnary/node*.c)
add_library(outside STATIC ${outside_sources})
target_compile_options(outside PRIVATE -w)
target_compile_definitions(outside PRIVATE HAVE_ARPA_INET_H HAVE_NETINET_IN_H HAVE_MEMMEM
  HAVE_STRPTIME HAVE_GMTIME_R HAVE_LOCALTIME_R HAVE_TM_TM_GMTOFF HAVE_TM_TM_ZONE)
target_include_directories(outside PRIVATE
  ${sources}/wslay/lib/includes ${sources}/libplist/src ${sources}/libplist/include
  ${sources}/libplist/libcnary/include)

# An archive, so that the linker takes only what the commands reach.
file(GLOB layer_sources CONFIGURE_DEPENDS
  ${src}/base/*.c ${src}/trace/*.c ${src}/diagnostics/*.c ${src}/cli/*.c)
add_library(layers STATIC ${layer_sources})
target_include_directories(layers PUBLIC ${src} ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR})
target_include_directories(layers SYSTEM PUBLIC ${packages}/include)

set(commands collect.c list_profiles.c ps.c route.c)
list(TRANSFORM commands PREPEND ${src}/cli/commands/)
netpgo_command_table(${PROJECT_BINARY_DIR}/all_commands.c ${commands})

add_executable(netpgo-device ${commands} ${PROJECT_BINARY_DIR}/all_commands.c traces_only.c)
target_link_directories(netpgo-device PRIVATE ${packages}/lib/${CMAKE_LIBRARY_ARCHITECTURE})
target_link_libraries(netpgo-device PRIVATE layers uv_a usbmuxd-2.0 outside nettle unistring m)
# glibc warns of any static link to getaddrinfo. Since 2.34 it reads /etc/hosts and asks DNS by
# itself, and loads a library only for other name services.
target_link_options(netpgo-device PRIVATE -static -s LINKER:--gc-sections)
