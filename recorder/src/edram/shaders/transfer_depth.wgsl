// A transfer of depth alone.

@fragment
fn main(fragment: Fragment) -> @builtin(frag_depth) f32 {
    return most_precise(fragment, transferred(fragment).x) / f32(VIEW_DEPTH_RANGE);
}
