// skinned.vs, for vertices that are in the host's byte order and within their buffer.
#version 450

layout(set = 0, binding = 1) uniform usamplerBuffer memory;
layout(set = 0, binding = 6) uniform Constants { vec4 c[256]; };
layout(location = 0) out vec4 coordinates;
layout(location = 1) out vec4 normal;
layout(location = 2) out vec4 place;

uint word(int offset) {
    return texelFetch(memory, 8 * gl_VertexIndex + offset).x;
}

void main() {
    vec4 position = vec4(uintBitsToFloat(uvec3(word(0), word(1), word(2))), 1.0);
    ivec3 packedNormal = ivec3(word(3)) << ivec3(22, 12, 2) >> 22;
    vec3 direction = max(vec3(packedNormal) / 511.0, -1.0);
    uvec2 bones = 16 + (uvec2(word(5)) >> uvec2(0, 8) & 255);
    vec2 weights = unpackUnorm4x8(word(6)).xy;
    mat3x4 bone;
    for (int row = 0; row < 3; row++) {
        bone[row] = c[bones.x + row] * weights.x + c[bones.y + row] * weights.y;
    }
    place = vec4(position * bone, 1.0);
    gl_Position = place * mat4(c[0], c[1], c[2], c[3]);
    coordinates = vec4(unpackHalf2x16(word(4)), 0.0, 1.0);
    normal = vec4(direction * mat3(bone), 0.0);
}
