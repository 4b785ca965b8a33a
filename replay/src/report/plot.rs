//! Line plots of times, as SVG.

use std::error::Error;

use maud::{Markup, PreEscaped, html};
use plotters::prelude::*;

/// A longer series keeps the worst value of each stretch, so that no stall is lost.
const MOST_POINTS: usize = 1500;
/// Up to this many points, each is marked.
const MOST_MARKERS: usize = 60;
const FONT: (&str, u32) = ("sans-serif", 15);
const COLORS: [RGBColor; 6] = [
    RGBColor(43, 108, 176),
    RGBColor(221, 107, 32),
    RGBColor(47, 133, 90),
    RGBColor(128, 90, 213),
    RGBColor(197, 48, 48),
    RGBColor(113, 128, 150),
];

/// A name, and nanoseconds.
pub type Series = (String, Vec<f64>);

/// Plots milliseconds against `across`.
pub fn times(across: &str, series: &[Series]) -> Markup {
    let mut svg = String::new();
    match draw(&mut svg, across, series) {
        // The library escapes the text that it draws.
        Ok(()) => PreEscaped(svg),
        Err(error) => html! { p.failed { "This plot cannot be drawn: " (error) } },
    }
}

fn draw(svg: &mut String, across: &str, series: &[Series]) -> Result<(), Box<dyn Error>> {
    let length = series.iter().map(|(_, values)| values.len()).fold(2, usize::max);
    let highest = series.iter().flat_map(|(_, values)| values).fold(1.0, |a, &b| b.max(a)) / 1e6;
    let area = SVGBackend::with_string(svg, (1000, 300)).into_drawing_area();
    let mut chart = ChartBuilder::on(&area)
        .margin(12)
        .x_label_area_size(40)
        .y_label_area_size(60)
        .build_cartesian_2d(0..length - 1, 0.0..highest * 1.5)?;
    chart
        .configure_mesh()
        .max_light_lines(1)
        .light_line_style(TRANSPARENT)
        .bold_line_style(BLACK.mix(0.08))
        .label_style(FONT)
        .y_labels(6)
        .x_desc(across)
        .y_desc("ms")
        .draw()?;

    let stretch = length.div_ceil(MOST_POINTS);
    for ((name, values), color) in series.iter().zip(COLORS.into_iter().cycle()) {
        let worst = values.chunks(stretch).map(|chunk| chunk.iter().copied().fold(0.0, f64::max));
        let points = (0..).step_by(stretch).zip(worst.map(|ns| ns / 1e6));
        let style = color.filled().stroke_width(2);
        let marker = if length <= MOST_MARKERS { 3 } else { 0 };
        chart
            .draw_series(LineSeries::new(points, style).point_size(marker))?
            .label(name)
            .legend(move |(x, y)| PathElement::new([(x, y), (x + 18, y)], style));
    }
    chart
        .configure_series_labels()
        .position(SeriesLabelPosition::UpperRight)
        .background_style(WHITE.mix(0.85))
        .label_font(FONT)
        .draw()?;
    Ok(area.present()?)
}
