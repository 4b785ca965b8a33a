// A depth that went out to another view and came back unchanged gets the host's precision again,
// because titles test EQUAL against it.

@group(0) @binding(EARLIER_BINDING) var earlier_depth: TargetImage;

fn most_precise(fragment: Fragment, depth: f32) -> f32 {
    let stored = textureLoad(earlier_depth, vec2<u32>(fragment.position.xy), i32(sample_of(fragment)));
    let earlier = stored.x * f32(VIEW_DEPTH_RANGE);
    let is_unchanged = pack_view(vec4(earlier, vec3(0.0))).x == pack_view(vec4(depth, vec3(0.0))).x;
    return select(depth, earlier, is_unchanged);
}
