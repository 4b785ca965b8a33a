//! FidelityFX Super Resolution 1 and contrast-adaptive sharpening on the CPU, a pixel at a time.

use std::array::from_fn;

use xenos_recorder::Picture;

pub type Color = [f64; 3];

const SIDES: [[i64; 2]; 4] = [[0, -1], [-1, 0], [1, 0], [0, 1]];
const CORNERS: [[i64; 2]; 4] = [[-1, -1], [1, -1], [-1, 1], [1, 1]];

pub fn texel(picture: &Picture, x: i64, y: i64) -> Color {
    let (width, height) = (i64::from(picture.width), i64::from(picture.height));
    let first = 4 * (y.clamp(0, height - 1) * width + x.clamp(0, width - 1)) as usize;
    from_fn(|component| f64::from(picture.rgba[first + component]) / 255.0)
}

fn range(values: &[f64]) -> (f64, f64) {
    values.iter().fold((1.0, 0.0), |(least, most), &it| (least.min(it), most.max(it)))
}

/// The pixel at `x`, `y` of `source` enlarged to `size`.
pub fn easu(source: &Picture, size: [u32; 2], x: i64, y: i64) -> Color {
    let place = |pixel: i64, from: u32, to: u32| {
        let place = (pixel as f64 + 0.5) * f64::from(from) / f64::from(to) - 0.5;
        (place.floor() as i64, place - place.floor())
    };
    let ((left, u), (top, v)) = (place(x, source.width, size[0]), place(y, source.height, size[1]));
    let texels: [[Color; 4]; 4] =
        from_fn(|i| from_fn(|j| texel(source, left + i as i64 - 1, top + j as i64 - 1)));
    let luma = texels.map(|column| column.map(|[r, g, b]| r / 2.0 + g + b / 2.0));

    let (mut direction, mut length) = ([0.0; 2], 0.0);
    for (i, j) in [(1, 1), (2, 1), (1, 2), (2, 2)] {
        let weight = [1.0 - u, u][i - 1] * [1.0 - v, v][j - 1];
        let lines = [[luma[i - 1][j], luma[i + 1][j]], [luma[i][j - 1], luma[i][j + 1]]];
        for (axis, [before, after]) in lines.into_iter().enumerate() {
            let step = (luma[i][j] - before).abs().max((after - luma[i][j]).abs());
            direction[axis] += weight * (after - before);
            if step > 1e-9 {
                length += weight * ((after - before).abs() / step).min(1.0).powi(2);
            }
        }
    }
    let is_flat = direction[0].powi(2) + direction[1].powi(2) < 1.0 / 32768.0;
    let (sin, cos) = if is_flat { (0.0, 1.0) } else { direction[1].atan2(direction[0]).sin_cos() };
    let length = (length / 2.0).powi(2);
    let stretch = [1.0 + (1.0 / sin.abs().max(cos.abs()) - 1.0) * length, 1.0 - length / 2.0];
    let lobe = 0.5 - 0.29 * length;

    let (mut sum, mut weights) = ([0.0; 3], 0.0);
    for (i, j) in (0..16).map(|n| (n % 4, n / 4)).filter(|(i, j)| i % 3 != 0 || j % 3 != 0) {
        let (dx, dy) = (i as f64 - 1.0 - u, j as f64 - 1.0 - v);
        let turned = [(dx * cos + dy * sin) * stretch[0], (dy * cos - dx * sin) * stretch[1]];
        let square = (turned[0].powi(2) + turned[1].powi(2)).min(1.0 / lobe);
        let weight = (25.0 / 16.0 * (2.0 / 5.0 * square - 1.0).powi(2) - (25.0 / 16.0 - 1.0))
            * (lobe * square - 1.0).powi(2);
        sum = from_fn(|c| sum[c] + weight * texels[i][j][c]);
        weights += weight;
    }
    from_fn(|c| {
        let (least, most) =
            range(&[texels[1][1][c], texels[2][1][c], texels[1][2][c], texels[2][2][c]]);
        (sum[c] / weights).clamp(least, most)
    })
}

/// Each component of the texels around a pixel.
fn around(picture: &Picture, x: i64, y: i64, steps: [[i64; 2]; 4]) -> [[f64; 4]; 3] {
    let texels = steps.map(|[dx, dy]| texel(picture, x + dx, y + dy));
    from_fn(|c| texels.map(|texel| texel[c]))
}

fn with_lobe(centre: f64, sides: [f64; 4], lobe: f64) -> f64 {
    ((centre + lobe * sides.iter().sum::<f64>()) / (1.0 + 4.0 * lobe)).clamp(0.0, 1.0)
}

pub fn rcas(picture: &Picture, sharpness: f64, x: i64, y: i64) -> Color {
    let (centre, sides) = (texel(picture, x, y), around(picture, x, y, SIDES));
    let mut lobe: f64 = -(0.25 - 1.0 / 16.0);
    for c in 0..3 {
        let (least, most) = range(&sides[c]);
        // A component that cannot clip gives NaN, which `max` passes over.
        lobe = lobe.max(-least.min(centre[c]) / (4.0 * most));
        lobe = lobe.max((1.0 - most.max(centre[c])) / (4.0 * least - 4.0));
    }
    from_fn(|c| with_lobe(centre[c], sides[c], lobe * sharpness))
}

pub fn cas(picture: &Picture, sharpness: f64, x: i64, y: i64) -> Color {
    let centre = texel(picture, x, y);
    let [sides, corners] = [SIDES, CORNERS].map(|steps| around(picture, x, y, steps));
    from_fn(|c| {
        let cross = [&sides[c][..], &[centre[c]]].concat();
        let (inner, outer) = (range(&cross), range(&[&cross[..], &corners[c]].concat()));
        let (low, high) = (inner.0 + outer.0, inner.1 + outer.1);
        let amplitude = if high > 0.0 { (low.min(2.0 - high) / high).sqrt() } else { 0.0 };
        with_lobe(centre[c], sides[c], -amplitude / (8.0 - 3.0 * sharpness))
    })
}
