# Programs that use the runtime's heap from C. Those that need a runtime built in another way are
# made on demand, by the test or benchmark that runs them.
if(NOT TARGET netpgo_runtime_objects)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
include_directories(${PROJECT_SOURCE_DIR}/tests)

add_library(mutator OBJECT mutator.c)
target_link_libraries(mutator PUBLIC netpgo_headers)

add_executable(test_runtime test_runtime.c)
target_link_libraries(test_runtime PRIVATE mutator netpgo_runtime_objects unit_support)
add_test(NAME test_runtime COMMAND test_runtime)

foreach(name stress weak_reads)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE mutator netpgo_runtime_objects)
endforeach()

# Tests link these with compiled C#.
add_library(runtime_host OBJECT host.c collecting.c)
target_link_libraries(runtime_host PRIVATE netpgo_headers)

get_target_property(runtime_sources netpgo_runtime_objects SOURCES)
function(runtime_variant name source option)
  add_executable(${name} EXCLUDE_FROM_ALL ${source} mutator.c ${runtime_sources})
  target_link_libraries(${name} PRIVATE netpgo_headers)
  target_compile_options(${name} PRIVATE -g1 ${option})
  target_link_options(${name} PRIVATE ${option})
  set_target_properties(${name} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endfunction()
runtime_variant(stress_tsan stress.c -fsanitize=thread)
runtime_variant(weak_reads_waiting weak_reads.c -DEVERY_WEAK_READ_WAITS)
