// A host that owns its Vulkan device and its swapchain, and draws Dear ImGui over the guest's frames.
//
// device.hpp lends the device to xenos-vk, and frames.hpp takes frames from it. The window comes
// first; guests start and stop while it stays.

#include <imgui_impl_glfw.h>

#include "frames.hpp"
#include "guest.hpp"
#include "presenter.hpp"

struct Menu {
    XenosSettings *settings = nullptr;
    std::optional<Guest> guest;

    Menu() { check(xenos_settings_create(&settings)); }
    ~Menu() { xenos_settings_destroy(settings); }

    void draw(const XenosDisplay *display, const XenosFrame *frame) {
        ImGui::SetNextWindowPos({20, 20}, ImGuiCond_Once);
        ImGui::Begin("xenos-vk", nullptr, ImGuiWindowFlags_AlwaysAutoResize);
        if (ImGui::Button(guest ? "Stop the guest" : "Start a guest", {200, 30})) {
            if (guest) guest.reset();
            else guest.emplace(display, settings);
        }
        for (const char *aspect : {"auto", "4:3", "21:9"}) {
            if (ImGui::Button(aspect, {61, 30})) set("display_aspect", aspect);
            ImGui::SameLine();
        }
        ImGui::NewLine();
        ImGui::Text("version %s", xenos_version());
        if (frame) {
            ImGui::Text("frame %llu", static_cast<unsigned long long>(frame->id));
            ImGui::Text("%ux%u, shown as %u:%u", frame->width, frame->height, frame->aspect[0], frame->aspect[1]);
        }
        if (ImGui::CollapsingHeader("Settings")) check(xenos_list_settings(settings, draw_setting, nullptr));
        ImGui::End();
    }

    void set(const char *key, const char *value) {
        check(xenos_settings_set(settings, key, value));
        if (guest) guest->apply(settings);
    }

    static void draw_setting(void *, const XenosSettingInfo *setting) {
        ImGui::Text("%s = %s", setting->key, setting->value);
        if (ImGui::IsItemHovered()) ImGui::SetTooltip("%s", setting->meaning);
    }
};

static void run(GLFWwindow *window) {
    Device gpu(window);
    Frames frames(gpu.display);
    Presenter presenter(gpu);
    Menu menu;
    while (!glfwWindowShouldClose(window) && !glfwGetKey(window, GLFW_KEY_ESCAPE)) {
        glfwWaitEventsTimeout(0.01);
        int width, height;
        glfwGetFramebufferSize(window, &width, &height);
        if (width == 0 || height == 0) continue;

        presenter.wait();
        const XenosFrame *frame = frames.next();
        ImGui_ImplVulkan_NewFrame();
        ImGui_ImplGlfw_NewFrame();
        ImGui::NewFrame();
        menu.draw(gpu.display, frame);
        ImGui::Render();
        presenter.present({static_cast<uint32_t>(width), static_cast<uint32_t>(height)}, frame);
    }
}

int main() {
    if (!glfwInit() || !glfwVulkanSupported()) fail("there is no display, or no Vulkan");
    glfwWindowHint(GLFW_CLIENT_API, GLFW_NO_API);
    GLFWwindow *window = glfwCreateWindow(960, 540, "xenos-vk and Dear ImGui", nullptr, nullptr);
    if (!window) fail("the window did not open");
    glfwSetInputMode(window, GLFW_STICKY_KEYS, GLFW_TRUE);
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    // The first frame is laid out before the font is uploaded.
    ImGui::GetIO().Fonts->Build();
    ImGui_ImplGlfw_InitForVulkan(window, true);
    run(window);
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
    glfwTerminate();
}
