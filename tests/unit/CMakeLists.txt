# Each test_*.c is a program of its own; the other sources here are what they share.
pkg_check_modules(check REQUIRED QUIET IMPORTED_TARGET check)

file(GLOB tests CONFIGURE_DEPENDS test_*.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(REMOVE_ITEM support ${tests})

add_library(unit_support STATIC ${support})
target_link_libraries(unit_support PUBLIC netpgo_static PkgConfig::check)
target_compile_definitions(unit_support PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/fixtures")

foreach(source ${tests})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE unit_support)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_test(NAME ${name} COMMAND ${name})
endforeach()
