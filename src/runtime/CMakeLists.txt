# libnetpgo-runtime.a is no layer of libnetpgo: users link it with their compiled objects.
if(NOT CMAKE_SYSTEM_NAME STREQUAL Linux OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(netpgo_runtime_objects OBJECT ${sources})
target_link_libraries(netpgo_runtime_objects PUBLIC netpgo_headers)

# The parts are joined into one object, so that only the npgo_ names can meet the host's.
set(joined ${CMAKE_CURRENT_BINARY_DIR}/runtime.o)
add_custom_command(OUTPUT ${joined}
  COMMAND ${CMAKE_LINKER} -r -o ${joined} $<TARGET_OBJECTS:netpgo_runtime_objects>
  COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=npgo_* ${joined}
  DEPENDS netpgo_runtime_objects $<TARGET_OBJECTS:netpgo_runtime_objects>
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(netpgo_runtime STATIC ${joined})
set_target_properties(netpgo_runtime PROPERTIES OUTPUT_NAME netpgo-runtime LINKER_LANGUAGE C)
include(GNUInstallDirs)
install(TARGETS netpgo_runtime)
