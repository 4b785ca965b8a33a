// Edge-adaptive spatial upsampling, the first pass of FidelityFX Super Resolution 1.
//
// A pixel is a sum of the 12 nearest texels under a kernel like Lanczos's. Where they hold an edge,
// the kernel is turned to it, drawn out along it, and given a deeper negative lobe across it.

struct Edge {
    // A unit vector across it.
    normal: vec2<f32>,
    // From 0 where brightness is flat or goes back and forth, to 1 where it steadily rises.
    strength: f32,
}

fn brightness(place: vec2<i32>) -> f32 {
    return dot(texel(place), vec3(0.5, 1.0, 0.5));
}

// The gradient at a texel, and then how steady it is, from 0 to 1.
fn gradient(place: vec2<i32>) -> vec3<f32> {
    let centre = brightness(place);
    let before = vec2(brightness(place - vec2(1, 0)), brightness(place - vec2(0, 1)));
    let after = vec2(brightness(place + vec2(1, 0)), brightness(place + vec2(0, 1)));
    let steepest = max(abs(centre - before), abs(after - centre));
    let steadiness = saturate(abs(after - before) / max(steepest, vec2(1e-4)));
    return vec3(after - before, dot(steadiness, steadiness) / 2.0);
}

fn edge_at(corner: vec2<i32>, fraction: vec2<f32>) -> Edge {
    let top = mix(gradient(corner), gradient(corner + vec2(1, 0)), fraction.x);
    let bottom = mix(gradient(corner + vec2(0, 1)), gradient(corner + vec2(1, 1)), fraction.x);
    let mean = mix(top, bottom, fraction.y);
    let square = dot(mean.xy, mean.xy);
    let normal = select(mean.xy * inverseSqrt(square), vec2(1.0, 0.0), square < 1.0 / 32768.0);
    return Edge(normal, mean.z * mean.z);
}

// A polynomial near Lanczos 2, of the squared distance. It ends where `window` times that is 1.
fn kernel(distance: f32, window: f32) -> f32 {
    let x = min(distance, 1.0 / window);
    let base = 0.4 * x - 1.0;
    let taper = window * x - 1.0;
    return (25.0 / 16.0 * base * base - 9.0 / 16.0) * taper * taper;
}

fn filtered(pixel: vec2<i32>) -> vec3<f32> {
    // In whole numbers, so that every device takes the same texels.
    let size = textureDimensions(output);
    let place = (2u * vec2<u32>(pixel) + 1u) * textureDimensions(source) + size;
    let corner = vec2<i32>(place / (2u * size)) - 1;
    let fraction = vec2<f32>(place % (2u * size)) / vec2<f32>(2u * size);

    let edge = edge_at(corner, fraction);
    // Texels lie closer together across a diagonal edge.
    let diagonal = 1.0 / max(abs(edge.normal.x), abs(edge.normal.y));
    let across = edge.normal * mix(1.0, diagonal, edge.strength);
    let along = vec2(-edge.normal.y, edge.normal.x) * mix(1.0, 0.5, edge.strength);
    let window = mix(0.5, 0.21, edge.strength);

    var sum = vec4(0.0);
    var least = vec3(1.0);
    var most = vec3(0.0);
    for (var index = 0; index < 16; index++) {
        let step = vec2(index % 4, index / 4) - 1;
        let is_inner = (step == vec2(0)) | (step == vec2(1));
        if any(is_inner) {
            let color = texel(corner + step);
            let offset = vec2<f32>(step) - fraction;
            let turned = vec2(dot(offset, across), dot(offset, along));
            sum += vec4(color, 1.0) * kernel(dot(turned, turned), window);
            if all(is_inner) {
                least = min(least, color);
                most = max(most, color);
            }
        }
    }
    // Staying between the four nearest texels removes the ringing.
    return clamp(sum.rgb / sum.a, least, most);
}
