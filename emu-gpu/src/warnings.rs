//! Counted warnings: what a guest got wrong, and what we skipped.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// How many different texts of one kind are reported.
const TEXTS_PER_KIND: usize = 8;
/// After this many of one kind, a warning is only counted and its text is no longer built.
const TEXTS_TRIED_PER_KIND: u64 = 4096;

macro_rules! warnings {
    ($($kind:ident: $summary:literal,)*) => {
        /// A kind of warning.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Warning {
            $(#[doc = $summary] $kind,)*
        }

        impl Warning {
            const ALL: &[Self] = &[$(Self::$kind),*];

            /// What is counted, in a few words.
            pub const fn summary(self) -> &'static str {
                match self {
                    $(Self::$kind => $summary,)*
                }
            }
        }
    };
}

warnings! {
    TraceCutShort: "traces that end early",
    UnknownPacket: "packets skipped for an unknown opcode",
    MalformedPacket: "malformed packets skipped",
    UnknownRegister: "accesses to registers that do not exist",
    IndirectBuffer: "indirect buffers skipped",
    AbandonedWait: "waits abandoned",
    LongWait: "waits that lasted for seconds",
    BadRing: "ring settings ignored",

    BadShader: "shaders that cannot be used",

    BadDraw: "draws skipped",
    LatePipeline: "draws skipped for a late pipeline",
    Tessellation: "tessellated draws skipped",

    BadTexture: "textures that cannot be read",
    BadTexturePack: "files of the texture pack that cannot be used",

    BadTarget: "render targets that cannot be used",
    BadResolve: "resolves skipped",

    BadSwap: "swaps without a usable front buffer",
    PipelineStore: "faults of the pipeline store",
    ShaderFile: "shader files that cannot be read or written",
}

impl Warning {
    /// The author of a texture pack needs the name of every file that is left out.
    fn most_texts(self) -> usize {
        if self == Self::BadTexturePack { usize::MAX } else { TEXTS_PER_KIND }
    }
}

type Sink = dyn Fn(&str) + Send + Sync;

struct Shared {
    counts: [AtomicU64; Warning::ALL.len()],
    reported: Mutex<Vec<(Warning, String)>>,
    sink: Box<Sink>,
}

/// Counts every warning, and reports the first few different texts of each kind.
#[derive(Clone)]
pub struct Warnings(Arc<Shared>);

impl Default for Warnings {
    /// Counts, and reports nothing.
    fn default() -> Self {
        Self::new(|_| {})
    }
}

impl Warnings {
    /// Warnings that are reported to `sink`, on the thread that raises them.
    pub fn new(sink: impl Fn(&str) + Send + Sync + 'static) -> Self {
        let counts = std::array::from_fn(|_| AtomicU64::new(0));
        Self(Arc::new(Shared { counts, reported: Mutex::default(), sink: Box::new(sink) }))
    }

    /// Counts a warning. `text` names the cause and what was skipped.
    #[cold]
    pub fn raise(&self, kind: Warning, text: impl FnOnce() -> String) {
        if self.0.counts[kind as usize].fetch_add(1, Ordering::Relaxed) < TEXTS_TRIED_PER_KIND {
            self.report(kind, text());
        }
    }

    fn report(&self, kind: Warning, text: String) {
        let mut reported = self.0.reported.lock().unwrap_or_else(PoisonError::into_inner);
        let earlier = reported.iter().filter(|(other, _)| *other == kind);
        if earlier.clone().count() < kind.most_texts() && earlier.clone().all(|(_, t)| *t != text) {
            reported.push((kind, text.clone()));
            drop(reported);
            (self.0.sink)(&text);
        }
    }

    /// How often one kind was raised.
    pub fn count(&self, kind: Warning) -> u64 {
        self.0.counts[kind as usize].load(Ordering::Relaxed)
    }

    /// Each kind that was raised, and how often.
    pub fn totals(&self) -> Vec<(Warning, u64)> {
        let all = Warning::ALL.iter().map(|&kind| (kind, self.count(kind)));
        all.filter(|&(_, count)| count > 0).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn repeats_are_counted_and_not_reported() {
        let (sender, texts) = std::sync::mpsc::channel();
        let warnings = Warnings::new(move |text| sender.send(text.to_owned()).unwrap());
        for n in 0..100 {
            warnings.raise(Warning::BadDraw, || "same".into());
            warnings.raise(Warning::BadSwap, || n.to_string());
        }
        assert_eq!(texts.try_iter().count(), 1 + TEXTS_PER_KIND);
        assert_eq!(warnings.totals(), [(Warning::BadDraw, 100), (Warning::BadSwap, 100)]);
    }
}
