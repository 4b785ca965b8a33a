//! What every page has in common. A page is one file that loads nothing.

use base64::prelude::{BASE64_STANDARD, Engine};
use maud::{DOCTYPE, Markup, PreEscaped, html};

use crate::image::Image;

pub fn page(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                link rel="icon" href="data:,";
                title { (title) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { h1 { (title) } (body) }
        }
    };
    page.into_string()
}

/// A picture with a caption, averaged down until it is no wider than `largest_width`.
pub fn figure(image: &Image, caption: &str, largest_width: u32) -> Markup {
    let png = image.shrunk(image.width.div_ceil(largest_width)).to_png();
    html! {
        figure {
            img alt=(caption) src={ "data:image/png;base64," (BASE64_STANDARD.encode(png)) };
            figcaption { (caption) }
        }
    }
}
