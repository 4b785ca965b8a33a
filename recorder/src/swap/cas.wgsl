// Contrast-adaptive sharpening: the nearer a neighbourhood comes to black or white, the less.

fn filtered(pixel: vec2<i32>) -> vec3<f32> {
    let centre = texel(pixel);
    let sides = neighbours(pixel, vec2(1, 0));
    let corners = neighbours(pixel, vec2(1, 1));
    let least = min(centre, sides.least);
    let most = max(centre, sides.most);
    // The corners count half, which makes the neighbourhood round.
    let low = (least + min(least, corners.least)) / 2.0;
    let high = (most + max(most, corners.most)) / 2.0;
    let headroom = saturate(min(low, 1.0 - high) / max(high, vec3(1e-6)));
    return sharpened(centre, sides, sqrt(headroom) / mix(8.0, 5.0, sharpness));
}
