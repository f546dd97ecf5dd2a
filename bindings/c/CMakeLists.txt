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
set(THRONG_RUST_TARGET "" CACHE STRING "The triple to build for, where it is not cargo's default")
# A generator such as Visual Studio's chooses its configuration when it builds.
set(profile $<IF:$<CONFIG:Debug>,dev,release>)
set(built ${THRONG_TARGET_DIR}/${THRONG_RUST_TARGET}/$<IF:$<CONFIG:Debug>,debug,release>)

# The names that cargo gives, which on Windows are not CMake's; and what the static library needs of the system.
set(shared_dir ${CMAKE_INSTALL_LIBDIR})
if(WIN32)
  set(shared throng.dll)
  set(shared_dir ${CMAKE_INSTALL_BINDIR})
  set(system kernel32 advapi32 ntdll userenv ws2_32 dbghelp bcrypt)
  if(MINGW)
    set(static libthrong.a)
    set(import libthrong.dll.a)
    list(PREPEND system stdc++)
  else()
    set(static throng.lib)
    set(import throng.dll.lib)
  endif()
  install(FILES ${built}/${import} TYPE LIB)
elseif(APPLE)
  set(static libthrong.a)
  set(shared libthrong.dylib)
  set(system c++ m)
else()
  set(static libthrong.a)
  set(shared libthrong.so)
  set(system stdc++ pthread dl m)
endif()
list(TRANSFORM system PREPEND -l OUTPUT_VARIABLE system_flags)
list(JOIN system_flags " " system_flags)

add_custom_target(libraries ALL
  COMMAND ${CARGO} build --profile ${profile} --locked --package throng-c --target-dir ${THRONG_TARGET_DIR}
          $<$<NOT:$<BOOL:${THRONG_IMPORTERS}>>:--no-default-features>
    $<$<BOOL:${THRONG_RUST_TARGET}>:--target=${THRONG_RUST_TARGET}>
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
  COMMAND_EXPAND_LISTS USES_TERMINAL)

set(at @)
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/throng)
configure_package_config_file(cmake/throng-config.cmake.in throng-config.cmake
  INSTALL_DESTINATION ${package} PATH_VARS CMAKE_INSTALL_INCLUDEDIR CMAKE_INSTALL_LIBDIR shared_dir)
write_basic_package_version_file(throng-config-version.cmake COMPATIBILITY AnyNewerVersion)
file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/throng.pc.in throng.pc @ONLY)

install(FILES include/throng.h TYPE INCLUDE)
install(FILES ${built}/${static} TYPE LIB)
install(PROGRAMS ${built}/${shared} DESTINATION ${shared_dir})
install(FILES ${PROJECT_BINARY_DIR}/throng.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/throng-config.cmake ${PROJECT_BINARY_DIR}/throng-config-version.cmake
  DESTINATION ${package})
