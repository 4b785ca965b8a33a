# The ReXGlue adapter. A project adds this folder after the SDK, and links xenos::rexglue.
# By itself, it builds and tests the parts that do not depend on the SDK.
cmake_minimum_required(VERSION 3.24)
project(xenos_rexglue LANGUAGES CXX)

find_package(xenos 0.1 REQUIRED)
find_package(Threads REQUIRED)
find_package(Vulkan REQUIRED COMPONENTS glslangValidator)

add_custom_command(
  OUTPUT copy_frame.comp.h
  COMMAND Vulkan::glslangValidator --quiet -V --vn COPY_FRAME -o copy_frame.comp.h
          ${CMAKE_CURRENT_SOURCE_DIR}/copy_frame.comp
  DEPENDS copy_frame.comp
  COMMENT "Compiling copy_frame.comp")
add_library(xenos_rexglue STATIC frame_copier.cpp copy_frame.comp.h)
add_library(xenos::rexglue ALIAS xenos_rexglue)
target_compile_features(xenos_rexglue PUBLIC cxx_std_20)
target_include_directories(xenos_rexglue PUBLIC . PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(xenos_rexglue PUBLIC xenos::xenos Threads::Threads)

if(PROJECT_IS_TOP_LEVEL)
  target_link_libraries(xenos_rexglue PUBLIC Vulkan::Vulkan)
  add_executable(adapter_test test.cpp)
  target_link_libraries(adapter_test PRIVATE xenos_rexglue)
else()
  target_sources(xenos_rexglue PRIVATE graphics_system.cpp provider.cpp)
  target_link_libraries(xenos_rexglue PUBLIC rex::runtime)
endif()
