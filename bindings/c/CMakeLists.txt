# Builds the libraries with cargo, and installs them with the header, a pkg-config file and a CMake package.
cmake_minimum_required(VERSION 3.20)
file(STRINGS ../Cargo.toml version REGEX "^version")
string(REGEX MATCH "[0-9.]+" version "${version}")
project(throng VERSION ${version} LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(THRONG_IMPORTERS "Read glTF, FBX and BVH, and not only baked rigs" ON)
set(THRONG_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
find_program(CARGO cargo REQUIRED)
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  set(profile dev)
  set(built ${THRONG_TARGET_DIR}/debug)
else()
  set(profile release)
  set(built ${THRONG_TARGET_DIR}/release)
endif()

set(static ${CMAKE_STATIC_LIBRARY_PREFIX}throng${CMAKE_STATIC_LIBRARY_SUFFIX})
set(shared ${CMAKE_SHARED_LIBRARY_PREFIX}throng${CMAKE_SHARED_LIBRARY_SUFFIX})
# What the static library needs of the system.
if(WIN32)
  set(system ws2_32 userenv ntdll bcrypt)
  install(FILES ${built}/${shared}.lib TYPE LIB)
elseif(APPLE)
  set(system c++ m)
else()
  set(system stdc++ pthread dl m)
endif()
list(TRANSFORM system PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)

add_custom_target(libraries ALL
  COMMAND ${CARGO} build --profile ${profile} --locked --package throng-c --target-dir ${THRONG_TARGET_DIR}
          $<$<NOT:$<BOOL:${THRONG_IMPORTERS}>>:--no-default-features>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND_EXPAND_LISTS USES_TERMINAL)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/throng)
configure_package_config_file(cmake/throng-config.cmake.in throng-config.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR)
write_basic_package_version_file(throng-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/throng.pc.in throng.pc @ONLY)

install(FILES include/throng.h TYPE INCLUDE)
install(FILES ${built}/${static} TYPE LIB)
install(PROGRAMS ${built}/${shared} TYPE LIB)
install(FILES ${PROJECT_BINARY_DIR}/throng.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/throng-config.cmake ${PROJECT_BINARY_DIR}/throng-config-version.cmake
  DESTINATION ${package})
