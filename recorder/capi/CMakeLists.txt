# Builds the C library with Cargo, and installs it with its header, a CMake package and a pkg-config
# file. docs/installing.md describes it.
cmake_minimum_required(VERSION 3.20)

set(_workspace "${CMAKE_CURRENT_SOURCE_DIR}/../..")
file(STRINGS "${_workspace}/Cargo.toml" _version REGEX "^version = ")
string(REGEX MATCH "[0-9.]+" _version "${_version}")
project(xenos VERSION ${_version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

find_program(CARGO cargo REQUIRED)
set(XENOS_PROFILE release CACHE STRING "Cargo's profile")
set(XENOS_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where Cargo builds")
string(REGEX REPLACE "^dev$" debug _folder "${XENOS_PROFILE}")
set(_built "${XENOS_TARGET_DIR}/${_folder}")

# The interface only grows, so the 0 in these names never changes.
if(WIN32)
  set(XENOS_LIBRARY "${CMAKE_INSTALL_BINDIR}/xenos.dll")
  install(FILES "${_built}/xenos.dll" TYPE BIN)
  install(FILES "${_built}/xenos.dll.lib" TYPE LIB RENAME xenos.lib)
else()
  if(APPLE)
    set(_name libxenos.0.dylib)
    set(XENOS_SONAME "@rpath/${_name}")
    set(_link_flags "-Clink-arg=-Wl,-install_name,${XENOS_SONAME}")
  else()
    set(_name libxenos.so.0)
    set(XENOS_SONAME "${_name}")
    set(_link_flags "-Clink-arg=-Wl,-soname,${XENOS_SONAME}")
  endif()
  set(XENOS_LIBRARY "${CMAKE_INSTALL_LIBDIR}/${_name}")
  set(_plain_name "libxenos${CMAKE_SHARED_LIBRARY_SUFFIX}")
  file(CREATE_LINK "${_name}" "${PROJECT_BINARY_DIR}/${_plain_name}" SYMBOLIC)
  install(PROGRAMS "${_built}/${_plain_name}" TYPE LIB RENAME "${_name}")
  install(FILES "${PROJECT_BINARY_DIR}/${_plain_name}" "${_built}/libxenos.a" TYPE LIB)
endif()

add_custom_target(
  xenos_cargo ALL
  COMMAND "${CARGO}" rustc --locked --package xenos-capi --lib --profile "${XENOS_PROFILE}"
          --target-dir "${XENOS_TARGET_DIR}" -- ${_link_flags}
  WORKING_DIRECTORY "${_workspace}"
  COMMENT "Building xenos-vk with Cargo"
  USES_TERMINAL VERBATIM)

# Both packages find the prefix from their own place, so an installed tree can be moved.
set(_package "${CMAKE_INSTALL_LIBDIR}/cmake/xenos")
configure_package_config_file(cmake/xenos-config.cmake.in xenos-config.cmake
                              INSTALL_DESTINATION "${_package}")
write_basic_package_version_file(xenos-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH XENOS_UP_TO_PREFIX "/${CMAKE_INSTALL_LIBDIR}/pkgconfig" /)
configure_file(cmake/xenos.pc.in xenos.pc @ONLY)

install(FILES include/xenos.h TYPE INCLUDE)
install(FILES "${PROJECT_BINARY_DIR}/xenos-config.cmake"
              "${PROJECT_BINARY_DIR}/xenos-config-version.cmake" DESTINATION "${_package}")
install(FILES "${PROJECT_BINARY_DIR}/xenos.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
install(FILES "${_workspace}/LICENSE-APACHE" "${_workspace}/LICENSE-MIT" TYPE DOC)
