//! The types of settings, and their text forms.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use xenos_shader_xlate::abi::Pass;
use xenos_submitter::{Fallback, PresentMode};

use crate::memo::{MemoKind, MemoMode};

pub(crate) trait Value: Sized {
    /// What it accepts, with alternatives between bars.
    fn values() -> String;
    fn parse(text: &str) -> Option<Self>;
    fn show(&self) -> String;
}

macro_rules! words {
    ($type:ty { $($value:expr => $word:literal),+ }) => {
        impl Value for $type {
            fn values() -> String {
                [$($word),+].join("|")
            }

            fn parse(text: &str) -> Option<Self> {
                [$(($value, $word)),+].into_iter().find(|(_, word)| *word == text).map(|pair| pair.0)
            }

            fn show(&self) -> String {
                [$(($value, $word)),+].iter().filter(|(v, _)| v == self).map(|pair| pair.1).collect()
            }
        }
    };
}

macro_rules! choices {
    ($($name:ident { $($variant:ident = $word:literal),+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(crate) enum $name {
            $($variant),+
        }

        words!($name { $($name::$variant => $word),+ });
    )+};
}

words!(bool { true => "on", false => "off" });
words!(MemoMode { MemoMode::On => "on", MemoMode::Off => "off", MemoMode::Verify => "verify" });
words!(PresentMode {
    PresentMode::Fifo => "fifo",
    PresentMode::Mailbox => "mailbox",
    PresentMode::Immediate => "immediate"
});

choices! {
    Msaa { Guest = "guest", Two = "2", Off = "off" }
    EdramMode { Targets = "targets", Interlock = "interlock" }
    TargetFormats { Exact = "exact", Fallback = "fallback" }
    Targets16Bit { Exact = "exact", Half = "half" }
    BandMode { Guest = "guest", Single = "single" }
    ReadbackMode { Auto = "auto", Off = "off", On = "on", Late = "late", Once = "once" }
    ExportReadback { Auto = "auto", Off = "off", On = "on", Late = "late" }
    Occlusion { Exact = "exact", Previous = "previous" }
    ScreenExtents { Whole = "whole", Measured = "measured" }
    VisibilityQueries { Visible = "visible", Measured = "measured" }
    TextureGamma { Exact = "exact", Fast = "fast" }
    PresentFilter { Nearest = "nearest", Bilinear = "bilinear", Fsr = "fsr", Cas = "cas" }
    ShaderConstants { Auto = "auto", Pushed = "pushed", Bound = "bound" }
    ShaderMath { Exact = "exact", Fast = "fast" }
    ShaderMultiply { Auto = "auto", Compare = "compare", Minimum = "minimum", Factors = "factors", Clamp = "clamp" }
    ShadingRate { Full = "1x1", Coarse = "2x2" }
}

impl From<ExportReadback> for ReadbackMode {
    fn from(mode: ExportReadback) -> Self {
        match mode {
            ExportReadback::Auto => Self::Auto,
            ExportReadback::Off => Self::Off,
            ExportReadback::On => Self::On,
            ExportReadback::Late => Self::Late,
        }
    }
}

/// A whole number from `MIN` to `MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number<const MIN: u32, const MAX: u32>(pub u32);

impl<const MIN: u32, const MAX: u32> Value for Number<MIN, MAX> {
    fn values() -> String {
        format!("{MIN}..{MAX}")
    }

    fn parse(text: &str) -> Option<Self> {
        text.parse().ok().filter(|n| (MIN..=MAX).contains(n)).map(Self)
    }

    fn show(&self) -> String {
        self.0.to_string()
    }
}

impl Value for Option<PathBuf> {
    fn values() -> String {
        "FOLDER".into()
    }

    fn parse(text: &str) -> Option<Self> {
        Some((!text.is_empty()).then(|| text.into()))
    }

    fn show(&self) -> String {
        self.as_ref().map_or_else(String::new, |path| path.display().to_string())
    }
}

/// Lists between commas, of the values in `$all`.
macro_rules! lists {
    ($($type:ty = $all:expr;)*) => {$(
        impl Value for Vec<$type> {
            fn values() -> String {
                $all.iter().map(|item| item.name()).collect::<Vec<_>>().join("|")
            }

            fn parse(text: &str) -> Option<Self> {
                text.split_terminator(',').map(|name| name.trim().parse().ok()).collect()
            }

            fn show(&self) -> String {
                self.iter().map(|item| item.name()).collect::<Vec<_>>().join(",")
            }
        }
    )*};
}

lists! {
    Fallback = Fallback::ALL;
    Pass = Pass::OPTIONAL;
}

/// A knock-out: the phase that is left out.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Skip {
    Nothing,
    TextureLoads,
    Resolves,
    Transfers,
    /// The draws to the target that starts at this EDRAM tile.
    Target(u32),
    /// These draws of each frame, counted from 0 with the resolves.
    Draws(RangeInclusive<u64>),
    Memo(MemoKind),
}

impl Value for Skip {
    fn values() -> String {
        "nothing|texture_loads|resolves|transfers|target:TILE|draws:FIRST-LAST|memo:NAME".into()
    }

    fn parse(text: &str) -> Option<Self> {
        Some(match text.split_once(':').unwrap_or((text, "")) {
            ("nothing", "") => Self::Nothing,
            ("texture_loads", "") => Self::TextureLoads,
            ("resolves", "") => Self::Resolves,
            ("transfers", "") => Self::Transfers,
            ("target", tile) => Self::Target(tile.parse().ok()?),
            ("memo", name) => Self::Memo(MemoKind::named(name)?),
            ("draws", range) => {
                let (first, last) = range.split_once('-').unwrap_or((range, range));
                let draws = first.parse().ok()?..=last.parse().ok()?;
                Self::Draws(Some(draws).filter(|draws| !draws.is_empty())?)
            }
            _ => return None,
        })
    }

    fn show(&self) -> String {
        match self {
            Self::Nothing => "nothing".into(),
            Self::TextureLoads => "texture_loads".into(),
            Self::Resolves => "resolves".into(),
            Self::Transfers => "transfers".into(),
            Self::Target(tile) => format!("target:{tile}"),
            Self::Draws(draws) => format!("draws:{}-{}", draws.start(), draws.end()),
            Self::Memo(kind) => format!("memo:{}", MemoKind::NAMES[*kind as usize]),
        }
    }
}
