# A wheel takes the command alone. A system install adds what find_package(eckart) needs.

if(SKBUILD)
  install(TARGETS eckart_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/eckart)

install(TARGETS eckart_cli)
install(TARGETS eckart EXPORT eckart-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/eckart TYPE INCLUDE)
install(EXPORT eckart-targets NAMESPACE eckart:: DESTINATION ${package_folder})
write_basic_package_version_file(eckart-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/eckart-config.cmake cmake/eckart-dependencies.cmake
              ${PROJECT_BINARY_DIR}/eckart-config-version.cmake
        DESTINATION ${package_folder})
