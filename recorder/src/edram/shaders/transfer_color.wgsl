// A transfer to a colour target.

@fragment
fn main(fragment: Fragment) -> @location(0) vec4<f32> {
    return transferred(fragment);
}
