# The example hosts, built against an installed xenos-vk:
#
#   cmake -S recorder/capi/examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(xenos_examples LANGUAGES C)

find_package(xenos 0.1 REQUIRED)
find_package(Threads REQUIRED)

add_executable(host host.c)
target_link_libraries(host PRIVATE xenos::xenos Threads::Threads)

option(WITH_IMGUI "Also build the host that needs Dear ImGui, GLFW and Vulkan's headers" OFF)
if(WITH_IMGUI)
  add_subdirectory(imgui)
endif()
