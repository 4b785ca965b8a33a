// lit.ps, without the rule that zero times anything is zero.
#version 450

layout(set = 0, binding = 7) uniform Constants { vec4 c[3]; };
layout(set = 1, binding = 32) uniform sampler2D albedoMap;
layout(set = 1, binding = 33) uniform sampler2D glossMap;
layout(location = 0) in vec4 coordinates;
layout(location = 1) in vec4 normal;
layout(location = 2) in vec4 place;
layout(location = 0) out vec4 color;

void main() {
    vec4 albedo = texture(albedoMap, coordinates.xy);
    vec3 gloss = texture(glossMap, coordinates.xy).rgb;
    float facing = clamp(dot(normalize(c[0].xyz - place.xyz), normal.xyz), 0.0, 1.0);
    vec3 light = facing * c[1].rgb + c[2].rgb;
    color = vec4(albedo.rgb * light + gloss * pow(facing, c[0].w), albedo.a);
}
