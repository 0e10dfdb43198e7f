# What `cmake --install` and CPack deliver. A layer that builds a file of its own, such as the
# Babeltrace plug-in, installs it in its own CMakeLists.txt.
include(CMakePackageConfigHelpers)

option(NETPGO_DOTNET_LINKS "Install the links dotnet-pgo, dotnet-trace and dotnet-dsrouter" OFF)
set(packaging ${PROJECT_SOURCE_DIR}/formats/packaging)
set(data ${CMAKE_INSTALL_DATADIR})

install(TARGETS netpgo)
install(TARGETS netpgo_shared EXPORT netpgo INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/netpgo TYPE INCLUDE)

# On PATH these would hide the real tools, so by default they go in a folder of their own.
set(link_folder ${CMAKE_INSTALL_LIBEXECDIR}/netpgo)
if(NETPGO_DOTNET_LINKS)
  set(link_folder ${CMAKE_INSTALL_BINDIR})
endif()
file(RELATIVE_PATH link_target /${link_folder} /${CMAKE_INSTALL_BINDIR}/netpgo)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(tool dotnet-pgo dotnet-trace dotnet-dsrouter)
  if(WIN32) # where links take a privilege
    install(PROGRAMS $<TARGET_FILE:netpgo> RENAME ${tool}.exe DESTINATION ${link_folder})
  else()
    file(CREATE_LINK ${link_target} ${PROJECT_BINARY_DIR}/links/${tool} SYMBOLIC)
    install(FILES ${PROJECT_BINARY_DIR}/links/${tool} DESTINATION ${link_folder})
  endif()
endforeach()

set_target_properties(netpgo_shared PROPERTIES EXPORT_NAME netpgo)
install(EXPORT netpgo NAMESPACE netpgo:: FILE netpgo-config.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/netpgo)
write_basic_package_version_file(${NETPGO_GENERATED}/netpgo-config-version.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${NETPGO_GENERATED}/netpgo-config-version.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/netpgo)

file(RELATIVE_PATH PREFIX_FROM_PKG_CONFIG /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(${packaging}/netpgo.pc.in ${NETPGO_GENERATED}/netpgo.pc @ONLY)
install(FILES ${NETPGO_GENERATED}/netpgo.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_CROSSCOMPILING)
  set(manuals ${PROJECT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${manuals}/netpgo.1 DEPENDS netpgo
                     COMMAND ${CMAKE_COMMAND} -E rm -rf ${manuals}
                     COMMAND ${CMAKE_COMMAND} -E make_directory ${manuals}
                     COMMAND netpgo manuals ${manuals})
  add_custom_target(manuals ALL DEPENDS ${manuals}/netpgo.1)
  install(DIRECTORY ${manuals} TYPE MAN)
endif()

install(FILES ${packaging}/netpgo.bash RENAME netpgo DESTINATION ${data}/bash-completion/completions)
install(FILES ${packaging}/_netpgo DESTINATION ${data}/zsh/vendor-completions)
install(FILES ${packaging}/netpgo.fish DESTINATION ${data}/fish/vendor_completions.d)
install(FILES ${packaging}/netpgo.targets DESTINATION ${data}/netpgo)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The netpgo authors")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libcapstone4) # loaded only by --disasm for arm64
include(CPack)
