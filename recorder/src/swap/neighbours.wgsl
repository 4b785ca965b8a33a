// Both sharpeners subtract a share of a pixel's four neighbours, and differ in how they choose it.

struct Neighbours {
    least: vec3<f32>,
    most: vec3<f32>,
    sum: vec3<f32>,
}

// The four texels at `step` from `pixel`, and at its quarter turns.
fn neighbours(pixel: vec2<i32>, step: vec2<i32>) -> Neighbours {
    let turned = vec2(-step.y, step.x);
    let a = texel(pixel + step);
    let b = texel(pixel - step);
    let c = texel(pixel + turned);
    let d = texel(pixel - turned);
    return Neighbours(min(min(a, b), min(c, d)), max(max(a, b), max(c, d)), a + b + c + d);
}

fn sharpened(centre: vec3<f32>, sides: Neighbours, share: vec3<f32>) -> vec3<f32> {
    return (centre - share * sides.sum) / (1.0 - 4.0 * share);
}
