# Each folder here is a layer of libnetpgo and says in its own CMakeLists.txt what it needs.
# A source includes "layer/file.h", <netpgo/public.h>, or "formats/definition".

set(NETPGO_GENERATED ${PROJECT_BINARY_DIR}/generated)

add_library(netpgo_headers INTERFACE)
target_include_directories(netpgo_headers INTERFACE
  ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR} ${NETPGO_GENERATED})

add_library(netpgo_objects OBJECT)
target_link_libraries(netpgo_objects PUBLIC netpgo_headers m)

# netpgo_layer([PACKAGES pkg-config-name...] [LIBRARIES name...])
# Adds every source below the calling folder to the library.
function(netpgo_layer)
  cmake_parse_arguments(LAYER "" "" "PACKAGES;LIBRARIES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  target_sources(netpgo_objects PRIVATE ${sources})
  foreach(package ${LAYER_PACKAGES})
    pkg_check_modules(${package} REQUIRED QUIET IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(netpgo_objects PUBLIC PkgConfig::${package})
  endforeach()
  target_link_libraries(netpgo_objects PUBLIC ${LAYER_LIBRARIES})
endfunction()

# netpgo_embed(formats/x.sql) lets a source write: const char TEXT[] = {
#   #include "formats/x.sql.inc"
# };
function(netpgo_embed file)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${file})
  file(READ ${PROJECT_SOURCE_DIR}/${file} hex HEX)
  string(REGEX REPLACE "(..)" "'\\\\x\\1'," characters "${hex}")
  file(CONFIGURE OUTPUT ${NETPGO_GENERATED}/${file}.inc CONTENT "${characters}0\n")
endfunction()

file(GLOB layers CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */CMakeLists.txt)
foreach(layer ${layers})
  cmake_path(GET layer PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()

add_library(netpgo_static STATIC)
target_link_libraries(netpgo_static PUBLIC netpgo_objects)
set_target_properties(netpgo_static PROPERTIES OUTPUT_NAME netpgo)

add_library(netpgo_shared SHARED)
target_link_libraries(netpgo_shared PRIVATE netpgo_objects)
if(APPLE)
  target_link_options(netpgo_shared PRIVATE LINKER:-exported_symbol,_npgo_*)
elseif(NOT WIN32)
  target_link_options(netpgo_shared PRIVATE
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
endif()
set_target_properties(netpgo_shared PROPERTIES OUTPUT_NAME netpgo VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR} LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

include(install.cmake)
