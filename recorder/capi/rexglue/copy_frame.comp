// The presenter's image cannot be the target of a blit, so a shader fills it.
#version 450
#extension GL_EXT_samplerless_texture_functions : require

layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) uniform texture2D frame;
layout(binding = 1, rgb10_a2) uniform writeonly image2D target;

void main() {
    ivec2 at = ivec2(gl_GlobalInvocationID.xy);
    if (all(lessThan(at, imageSize(target)))) imageStore(target, at, vec4(texelFetch(frame, at, 0).rgb, 1));
}
