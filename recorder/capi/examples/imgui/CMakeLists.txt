# Debian and Ubuntu: apt install libimgui-dev libglfw3-dev libvulkan-dev
enable_language(CXX)

find_package(glfw3 REQUIRED)
find_package(Vulkan REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(IMGUI REQUIRED IMPORTED_TARGET imgui=1.86)
set(IMGUI_BACKENDS /usr/share/doc/libimgui-dev/examples/backends
    CACHE PATH "The folder of imgui_impl_vulkan.cpp")

add_library(imgui_backends "${IMGUI_BACKENDS}/imgui_impl_glfw.cpp"
                           "${IMGUI_BACKENDS}/imgui_impl_vulkan.cpp")
target_include_directories(imgui_backends SYSTEM PUBLIC "${IMGUI_INCLUDEDIR}/backends")
target_compile_definitions(imgui_backends PUBLIC GLFW_INCLUDE_VULKAN)
target_link_libraries(imgui_backends PUBLIC PkgConfig::IMGUI glfw Vulkan::Vulkan)

add_executable(imgui_host main.cpp)
target_compile_features(imgui_host PRIVATE cxx_std_20)
# Vulkan's structures are meant to be left zero where they are not named.
target_compile_options(imgui_host PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
target_link_libraries(imgui_host PRIVATE xenos::xenos imgui_backends Threads::Threads)
