# The parts that netpgo uses of its libraries, as static archives with pkg-config files, so that
# the ordinary build finds them as it finds Debian's. SOURCES is the folder that fetch.sh filled.
cmake_minimum_required(VERSION 3.22)
project(netpgo_libraries C)

set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY ${OUTPUT}/lib)
set(headers ${OUTPUT}/include)
add_compile_options(-w -O2 -ffunction-sections -fdata-sections -ffile-prefix-map=${SOURCES}/=)
add_compile_definitions(NDEBUG $<$<BOOL:${WIN32}>:WIN32>)
include_directories(${headers})

function(describe package libraries)
  file(CONFIGURE OUTPUT ${OUTPUT}/lib/pkgconfig/${package}.pc CONTENT
    "Name: ${package}\nDescription:\nVersion: 1\nCflags: -I${headers} ${ARGN}\nLibs: -L${OUTPUT}/lib ${libraries}\n")
endfunction()

# headers(FOLDER pattern...) offers them as <FOLDER/name>.
function(headers folder)
  list(TRANSFORM ARGN PREPEND ${SOURCES}/)
  file(GLOB found ${ARGN})
  file(COPY ${found} DESTINATION ${headers}/${folder})
endfunction()

# library(NAME FROM folder FILES pattern... [INCLUDE folder...] [DEFINE name...])
function(library name)
  cmake_parse_arguments(ITS "" FROM "FILES;INCLUDE;DEFINE" ${ARGN})
  list(TRANSFORM ITS_FILES PREPEND ${SOURCES}/${ITS_FROM}/)
  list(TRANSFORM ITS_INCLUDE PREPEND ${SOURCES}/${ITS_FROM}/)
  file(GLOB files ${ITS_FILES})
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PRIVATE ${ITS_INCLUDE})
  target_compile_definitions(${name} PRIVATE ${ITS_DEFINE})
endfunction()

if(WIN32)
  set(system "-lpsapi -liphlpapi -luserenv -lws2_32")
endif()

headers(htslib debian/usr/include/htslib/k*.h debian/usr/include/htslib/hts_defs.h)
headers(. debian/usr/include/xxhash.h)

add_subdirectory(${SOURCES}/libuv1 libuv EXCLUDE_FROM_ALL)
set_target_properties(uv_a PROPERTIES EXCLUDE_FROM_ALL OFF)
headers(. libuv1/include/*)
describe(libuv "-luv_a ${system}")

library(cjson FROM cjson FILES cJSON.c DEFINE CJSON_HIDE_SYMBOLS)
headers(cjson cjson/cJSON.h)
describe(libcjson -lcjson -DCJSON_HIDE_SYMBOLS)

library(z FROM zlib FILES adler32.c compress.c crc32.c deflate.c inffast.c inflate.c inftrees.c
  trees.c uncompr.c zutil.c
  DEFINE $<$<BOOL:${APPLE}>:fdopen=fdopen>) # or it takes macOS for Mac OS 9
headers(. zlib/zlib.h zlib/zconf.h)
describe(zlib -lz)

library(minizip FROM zlib/contrib/minizip FILES ioapi.c unzip.c zip.c DEFINE USE_FILE32API NOCRYPT)
headers(minizip zlib/contrib/minizip/*.h)
describe(minizip "-lminizip -lz")

file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unistring/config.h CONTENT
  "#define HAVE_INLINE 1\n#define FALLTHROUGH\n#define IN_LIBUNISTRING 1\n")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/unistring/attribute.h CONTENT "")
library(unistring FROM libunistring/lib INCLUDE . FILES unistr/u8-check.c unistr/u8-mbtouc*-aux.c
  unistr/u8-uctomb-aux.c unistr/u16-mbtouc-aux.c unistr/u16-uctomb-aux.c uniwidth/u8-width.c
  uniwidth/width.c unictype/pr_bidi_control.c)
target_include_directories(unistring BEFORE PRIVATE ${PROJECT_BINARY_DIR}/unistring ${headers})
headers(. debian/usr/include/unistr.h debian/usr/include/unitypes.h debian/usr/include/uniwidth.h
  debian/usr/include/unictype.h debian/usr/include/unistring)

library(nettle FROM nettle FILES sha1.c sha1-compress.c write-be32.c base64-encode.c)
headers(nettle nettle/sha1.h nettle/base64.h nettle/nettle-types.h)
describe(nettle -lnettle)

library(wslay FROM wslay/lib FILES *.c DEFINE WSLAY_VERSION=""
  $<IF:$<BOOL:${WIN32}>,HAVE_WINSOCK2_H,HAVE_ARPA_INET_H>)
if(WIN32)
  target_compile_options(wslay PRIVATE -include winsock2.h)
endif()
headers(wslay wslay/lib/includes/wslay/wslay.h)
file(CONFIGURE OUTPUT ${headers}/wslay/wslayver.h CONTENT "")

set(posix $<$<NOT:$<BOOL:${WIN32}>>:_GNU_SOURCE HAVE_MEMMEM HAVE_STRPTIME HAVE_GMTIME_R
  HAVE_LOCALTIME_R HAVE_TM_TM_GMTOFF HAVE_TM_TM_ZONE HAVE_STPNCPY>)
library(plist FROM libplist FILES src/*.c libcnary/node*.c INCLUDE src include libcnary/include
  DEFINE ${posix} dllexport= thread_once=plist_thread_once)
library(usbmuxd FROM libusbmuxd FILES src/*.c common/*.c INCLUDE include common ../libplist/include
  DEFINE ${posix} dllexport= HAVE_SLEEP PACKAGE_STRING="libusbmuxd")
if(WIN32)
  # This release asks for interfaces as on Unix, though only to reach a device over IPv6.
  file(CONFIGURE OUTPUT interfaces.h CONTENT "#define IFF_RUNNING 0
struct ifaddrs { struct ifaddrs *ifa_next; struct sockaddr *ifa_addr; int ifa_flags; };
#define getifaddrs(list) -1\n#define freeifaddrs(list)\n")
  target_compile_options(usbmuxd PRIVATE -include ${PROJECT_BINARY_DIR}/interfaces.h)
endif()
headers(. libusbmuxd/include/usbmuxd.h)
describe(libusbmuxd-2.0 "-lusbmuxd -lplist ${system}")

# netpgo-device needs nothing below libelf.
add_custom_target(device_libraries DEPENDS uv_a cjson unistring nettle wslay plist usbmuxd z)

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  file(CONFIGURE OUTPUT elf/config.h CONTENT "#include <eu-config.h>\n")
  file(CONFIGURE OUTPUT elf/error.h CONTENT "")
  file(CONFIGURE OUTPUT elf/libintl.h CONTENT "#define dgettext(domain, text) (text)\n")
  set(parts elf_begin elf_compress elf_end elf_error elf_getdata elf_getscn elf_getshdrnum
    elf_nextscn elf_readall elf_strptr elf_version elf32_getshdr elf64_getshdr elf32_getchdr
    elf64_getchdr elf32_fsize elf64_fsize elf32_xlatetof elf64_xlatetof elf32_getehdr elf64_getehdr
    gelf_fsize gelf_getchdr gelf_getehdr gelf_getshdr gelf_getsym gelf_xlate)
  list(TRANSFORM parts APPEND .c)
  library(elf FROM elfutils/libelf FILES ${parts} INCLUDE . ../lib DEFINE _GNU_SOURCE HAVE_CONFIG_H
    HAVE_DECL_MEMPCPY HAVE_DECL_POWEROF2 HAVE_DECL_REALLOCARRAY HAVE_ERROR_H HAVE_VISIBILITY)
  target_include_directories(elf BEFORE PRIVATE ${PROJECT_BINARY_DIR}/elf)
  headers(. elfutils/libelf/libelf.h elfutils/libelf/gelf.h)
  describe(libelf "-lelf -lz")
  add_dependencies(device_libraries elf)
endif()

library(sqlite3 FROM sqlite3 FILES sqlite3.c DEFINE SQLITE_ENABLE_MATH_FUNCTIONS HAVE_USLEEP
  SQLITE_ENABLE_DBSTAT_VTAB SQLITE_OMIT_LOAD_EXTENSION SQLITE_USE_URI SQLITE_ENABLE_LOCKING_STYLE=0
  SQLITE_WITHOUT_ZONEMALLOC SQLITE_LIKE_DOESNT_MATCH_BLOBS SQLITE_MAX_VARIABLE_NUMBER=250000)
headers(. sqlite3/sqlite3.h)
describe(sqlite3 -lsqlite3)

configure_file(${SOURCES}/pcre2/src/pcre2.h.generic ${headers}/pcre2.h COPYONLY)
configure_file(${SOURCES}/pcre2/src/config.h.generic pcre2/config.h COPYONLY)
configure_file(${SOURCES}/pcre2/src/pcre2_chartables.c.dist pcre2/chartables.c COPYONLY)
set(parts auto_possess compile context error extuni find_bracket jit_compile match match_data
  newline ord2utf pattern_info script_run string_utils study tables ucd valid_utf xclass)
list(TRANSFORM parts REPLACE ".+" "pcre2_\\0.c")
# Its compiler to machine code would need an entitlement on macOS.
library(pcre2-8 FROM pcre2/src FILES ${parts} INCLUDE . DEFINE HAVE_CONFIG_H HAVE_MEMMOVE
  PCRE2_CODE_UNIT_WIDTH=8 PCRE2_STATIC SUPPORT_UNICODE $<$<NOT:$<BOOL:${APPLE}>>:SUPPORT_JIT>)
target_sources(pcre2-8 PRIVATE ${PROJECT_BINARY_DIR}/pcre2/chartables.c)
target_include_directories(pcre2-8 PRIVATE ${PROJECT_BINARY_DIR}/pcre2)
describe(libpcre2-8 -lpcre2-8 -DPCRE2_STATIC)

library(Zydis FROM zydis/src INCLUDE . DEFINE ZYDIS_STATIC_BUILD ZYCORE_STATIC_BUILD
  ZYDIS_DISABLE_ENCODER FILES Decoder*.c Disassembler.c Formatter*.c MetaInfo.c Mnemonic.c
  Register.c SharedData.c String.c Utils.c Zydis.c)
headers(. zydis/include/Zydis zycore-c/include/Zycore)

library(capstone FROM capstone FILES *.c arch/AArch64/*.c INCLUDE include
  DEFINE CAPSTONE_HAS_ARM64 CAPSTONE_USE_SYS_DYN_MEM)
headers(capstone capstone/include/capstone/*.h)
describe(capstone -lcapstone -I${headers}/capstone)
foreach(for_listings Zydis capstone)
  target_compile_options(${for_listings} PRIVATE -Os)
endforeach()

if(GLIBC) # for the Babeltrace module
  file(GLOB gzip_files ${SOURCES}/zlib/gz*.c)
  target_sources(z PRIVATE ${gzip_files})
  set_source_files_properties(${gzip_files} PROPERTIES COMPILE_DEFINITIONS Z_HAVE_UNISTD_H)
  headers(. debian/usr/include/babeltrace2)
  describe(babeltrace2
    ${SOURCES}/debian/usr/lib/${CMAKE_SYSTEM_PROCESSOR}-linux-gnu/libbabeltrace2.so.0)
endif()
