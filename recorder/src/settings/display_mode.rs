//! The display mode: the size that the guest is told of, and the shape in which frames are shown.

use super::values::Value;

/// The registers that report a size have 12 bits for each side.
const MAX_SIDE: u32 = 4095;
/// The console's smallest mode. A smaller front buffer is no title's, but a test's.
const SMALLEST_MODE: [u32; 2] = [640, 480];

/// A width and a height in pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct DisplaySize(pub [u32; 2]);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DisplayAspect {
    /// The shape of the display's size.
    Auto,
    /// The shape of the front buffer.
    Square,
    Ratio([u32; 2]),
}

impl DisplayAspect {
    /// The shape to which a front buffer of this size, in guest pixels, is stretched.
    pub fn of(self, front: [u32; 2], display: DisplaySize) -> [u32; 2] {
        match self {
            Self::Auto if front[0] < SMALLEST_MODE[0] || front[1] < SMALLEST_MODE[1] => front,
            Self::Auto => display.0,
            Self::Square => front,
            Self::Ratio(ratio) => ratio,
        }
    }
}

fn pair(text: &str, between: &[char]) -> Option<[u32; 2]> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_SIDE).contains(side));
    let (width, height) = text.split_once(between)?;
    Some([side(width)?, side(height)?])
}

impl Value for DisplaySize {
    fn values() -> String {
        format!("1x1..{MAX_SIDE}x{MAX_SIDE}")
    }

    fn parse(text: &str) -> Option<Self> {
        pair(text, &['x', 'X']).map(Self)
    }

    fn show(&self) -> String {
        format!("{}x{}", self.0[0], self.0[1])
    }
}

impl Value for DisplayAspect {
    fn values() -> String {
        "auto|square|W:H".into()
    }

    fn parse(text: &str) -> Option<Self> {
        match text {
            "auto" => Some(Self::Auto),
            "square" => Some(Self::Square),
            _ => pair(text, &[':']).map(Self::Ratio),
        }
    }

    fn show(&self) -> String {
        match self {
            Self::Auto => "auto".into(),
            Self::Square => "square".into(),
            Self::Ratio([width, height]) => format!("{width}:{height}"),
        }
    }
}
