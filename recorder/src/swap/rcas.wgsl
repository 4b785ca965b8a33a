// Robust contrast-adaptive sharpening, the second pass of FidelityFX Super Resolution 1: as much as
// takes no component past black or white.

// At a quarter the filter would divide by zero.
const GREATEST_SHARE: f32 = 3.0 / 16.0;

// The share at which `room` is used up by four neighbours at `distance` from the same end.
fn share_within(room: vec3<f32>, distance: vec3<f32>) -> vec3<f32> {
    return select(vec3(GREATEST_SHARE), room / (4.0 * distance), distance > vec3(1e-6));
}

fn filtered(pixel: vec2<i32>) -> vec3<f32> {
    let centre = texel(pixel);
    let sides = neighbours(pixel, vec2(1, 0));
    let to_black = share_within(min(centre, sides.least), sides.most);
    let to_white = share_within(1.0 - max(centre, sides.most), 1.0 - sides.least);
    let each = min(to_black, to_white);
    let share = min(min(each.r, each.g), min(each.b, GREATEST_SHARE));
    return sharpened(centre, sides, vec3(share * sharpness));
}
