# Only the loader is part of the library. All that needs libbabeltrace2 is in one module, which is
# also the plug-in, so that no other command pays for loading it.
target_sources(netpgo_objects PRIVATE loader.c folders.c)
string(COMPARE EQUAL ${CMAKE_SYSTEM_NAME} Linux is_linux)
option(NETPGO_BABELTRACE "Read and write CTF" ${is_linux})
if(NOT NETPGO_BABELTRACE)
  return()
endif()

set(plugins ${CMAKE_INSTALL_LIBDIR}/babeltrace2/plugins)
file(RELATIVE_PATH from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(SOURCE loader.c TARGET_DIRECTORY netpgo_objects PROPERTY COMPILE_DEFINITIONS
  NETPGO_LIBRARIES_FROM_PROGRAM="${from_program}" NETPGO_LIBRARIES="${CMAKE_INSTALL_FULL_LIBDIR}")

pkg_check_modules(babeltrace2 REQUIRED QUIET IMPORTED_TARGET babeltrace2)
file(GLOB sources CONFIGURE_DEPENDS module/*.c)
add_library(netpgo_plugin MODULE ${sources})
target_link_libraries(netpgo_plugin PRIVATE netpgo_static PkgConfig::babeltrace2)
target_link_options(netpgo_plugin PRIVATE
  -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/module/exports.map -Wl,--no-gc-sections
  -Wl,--as-needed -Wl,--no-undefined)
set_target_properties(netpgo_plugin PROPERTIES PREFIX "" OUTPUT_NAME babeltrace-plugin-nettrace
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/plugins)
install(TARGETS netpgo_plugin LIBRARY DESTINATION ${plugins})
