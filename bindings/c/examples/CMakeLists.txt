# A project that uses the installed library, as yours would. `ctest` runs the examples and the API's tests.
cmake_minimum_required(VERSION 3.20)
project(throng_examples LANGUAGES C CXX)
find_package(throng REQUIRED)

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
if(NOT MSVC)
  add_compile_options(-Wall -Wextra -Wpedantic -Werror)
endif()

add_executable(hello hello.c)
target_link_libraries(hello throng::shared)

add_executable(replicate replicate.cpp)
target_link_libraries(replicate throng::static)

add_executable(api ../tests/api.c)
target_link_libraries(api throng::static)

add_executable(meshes ../tests/meshes.c)
target_link_libraries(meshes throng::static)

add_executable(network ../tests/network.c)
target_link_libraries(network throng::static)

add_executable(blend2 ../../benches/blend2.c)
target_link_libraries(blend2 throng::shared)

enable_testing()
foreach(program hello replicate api meshes network)
  add_test(NAME ${program} COMMAND ${program})
endforeach()

if(WIN32)
  # Windows looks for a library beside the program.
  add_custom_command(TARGET hello POST_BUILD
    COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:throng::shared> $<TARGET_FILE_DIR:hello>)
elseif(UNIX)
  add_executable(fork ../tests/fork.c)
  target_link_libraries(fork throng::static)
  add_test(NAME fork COMMAND fork)
endif()
