# Small programs through which the Python tests see inside the library; one source each.
file(GLOB tools CONFIGURE_DEPENDS *.c)
foreach(source ${tools})
  cmake_path(GET source STEM name)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE netpgo_static)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
endforeach()

add_library(failing_calls MODULE preloaded/failing_calls.c)
target_compile_options(failing_calls PRIVATE -fno-sanitize=all)
set_target_properties(failing_calls PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
