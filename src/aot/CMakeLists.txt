netpgo_layer(LIBRARIES Zydis)

# A shared Capstone is loaded on demand, and a static one is linked. See arm64/disassemble.c.
pkg_check_modules(capstone REQUIRED QUIET IMPORTED_TARGET GLOBAL capstone)
if(capstone_LINK_LIBRARIES MATCHES "[.]so$")
  string(REGEX MATCH "^[0-9]+" major ${capstone_VERSION})
  set_source_files_properties(arm64/disassemble.c TARGET_DIRECTORY netpgo_objects PROPERTIES
    COMPILE_DEFINITIONS NETPGO_CAPSTONE_FILE="libcapstone.so.${major}"
    INCLUDE_DIRECTORIES "${capstone_INCLUDE_DIRS}")
else()
  target_link_libraries(netpgo_objects PUBLIC PkgConfig::capstone)
endif()
