// A transfer of depth and stencil at once. The integer output becomes the stencil reference.

struct DepthAndStencil {
    @builtin(frag_depth) depth: f32,
    @location(0) stencil: u32,
}

@fragment
fn main(fragment: Fragment) -> DepthAndStencil {
    let value = transferred(fragment);
    return DepthAndStencil(most_precise(fragment, value.x) / f32(VIEW_DEPTH_RANGE), u32(value.y));
}
