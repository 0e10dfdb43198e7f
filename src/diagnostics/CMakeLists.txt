if(WIN32)
  set(system ws2_32 ntdll psapi)
endif()
netpgo_layer(PACKAGES libuv libusbmuxd-2.0 nettle LIBRARIES wslay ${system})

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  pkg_check_modules(libelf QUIET IMPORTED_TARGET GLOBAL libelf)
endif()
if(libelf_FOUND)
  target_link_libraries(netpgo_objects PUBLIC PkgConfig::libelf)
  set_source_files_properties(host/elf_symbols.c TARGET_DIRECTORY netpgo_objects
                              PROPERTIES COMPILE_DEFINITIONS NETPGO_HAS_LIBELF)
endif()
