cmake_minimum_required(VERSION 3.22)
project(netpgo VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "From a .NET trace to a faster start")

set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()

option(NETPGO_WERROR "Treat warnings as errors" OFF)
option(NETPGO_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(NETPGO_TESTS "Build the tests" OFF)
option(NETPGO_FUZZ "Link tests/fuzz with libFuzzer, which needs clang" OFF)

# Tables leave out the fields that do not apply to a row.
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                    -Wno-missing-field-initializers $<$<BOOL:${NETPGO_WERROR}>:-Werror>
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/=
                    $<$<PLATFORM_ID:Linux>:-fno-semantic-interposition>)
# So that every host computes the same.
add_compile_options(-fsigned-char -ffp-contract=off $<$<PLATFORM_ID:Windows>:-mno-ms-bitfields>)
add_compile_definitions(_GNU_SOURCE NETPGO_VERSION="${PROJECT_VERSION}")
if(WIN32)
  add_compile_definitions(WIN32_LEAN_AND_MEAN NOGDI _FILE_OFFSET_BITS=64
                          __USE_MINGW_ANSI_STDIO=1) # whose printf rounds as the others do
endif()
if(WIN32 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-format) # it would judge formats by Microsoft's old printf
endif()
if(NETPGO_SANITIZE)
  add_compile_definitions(NETPGO_VERIFY_IR)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(NETPGO_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
add_subdirectory(src)

if(NETPGO_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/tools)
  add_subdirectory(tests/runtime)
  add_subdirectory(tests/fuzz)
endif()
