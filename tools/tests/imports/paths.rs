//! Finds the paths and the modules in source text.

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// What a module's own text holds, without its tests.
#[derive(Default)]
pub struct Contents {
    pub paths: Vec<NamePath>,
    /// The modules that it declares. One with a file for each system is here once for each.
    pub modules: Vec<(String, Source)>,
    /// The names of the items that it defines.
    pub items: Vec<String>,
}

/// Where a module's text is.
pub enum Source {
    Inline(TokenStream),
    UsualFile,
    /// Relative to the file that declares it.
    File(String),
}

/// One path. A `use` with braces gives one for each of its leaves.
pub struct NamePath {
    pub segments: Vec<String>,
    /// The name that follows `as`, or else the last segment.
    pub name: String,
}

const ITEM_KEYWORDS: [&str; 7] = ["struct", "enum", "trait", "type", "fn", "const", "static"];

impl Contents {
    pub fn of(text: TokenStream) -> Self {
        let mut contents = Self::default();
        contents.scan(text, &[]);
        contents
    }

    /// Each path in `text` follows `prefix`.
    fn scan(&mut self, text: TokenStream, prefix: &[String]) {
        use TokenTree::{Group, Ident, Punct};
        let tokens: Vec<_> = text.into_iter().collect();
        let (mut rest, mut files) = (&tokens[..], Vec::new());
        while let [first, later @ ..] = rest {
            rest = match (first, later) {
                (Group(attribute), _) if is_cfg_test(attribute) => after_item(later),
                (Group(group), _) => {
                    files.extend(path_attribute(group));
                    self.scan(group.stream(), &[]);
                    later
                }
                (Ident(word), [Ident(name), body, later @ ..]) if word == "mod" => {
                    let sources = match body {
                        Group(body) => vec![Source::Inline(body.stream())],
                        _ if files.is_empty() => vec![Source::UsualFile],
                        _ => files.drain(..).map(Source::File).collect(),
                    };
                    self.modules.extend(sources.into_iter().map(|it| (name.to_string(), it)));
                    later
                }
                (Ident(word), [Ident(name), ..]) if ITEM_KEYWORDS.iter().any(|it| word == it) => {
                    self.items.push(name.to_string());
                    later
                }
                (Ident(_), _) => self.path(rest, prefix.to_vec()),
                (Punct(star), _) if star.as_char() == '*' && !prefix.is_empty() => {
                    self.path(rest, prefix.to_vec())
                }
                _ => later,
            };
        }
    }

    /// Takes the path that `tokens` start with, and returns what follows it.
    fn path<'a>(&mut self, tokens: &'a [TokenTree], mut segments: Vec<String>) -> &'a [TokenTree] {
        use TokenTree::{Group, Ident, Punct};
        let [first, later @ ..] = tokens else { return tokens };
        if let Group(leaves) = first {
            self.scan(leaves.stream(), &segments);
            return later;
        }
        segments.push(first.to_string());
        let name = match later {
            [Punct(a), Punct(b), later @ ..] if [a.as_char(), b.as_char()] == [':'; 2] => {
                return self.path(later, segments);
            }
            [Ident(word), Ident(alias), ..] if word == "as" => alias.to_string(),
            _ => first.to_string(),
        };
        self.paths.push(NamePath { segments, name });
        later
    }
}

fn is_cfg_test(attribute: &proc_macro2::Group) -> bool {
    attribute.delimiter() == Delimiter::Bracket
        && attribute.stream().to_string().replace(' ', "") == "cfg(test)"
}

/// The file in `#[path = "…"]` or `#[cfg_attr(…, path = "…")]`.
fn path_attribute(attribute: &proc_macro2::Group) -> Option<String> {
    if attribute.delimiter() != Delimiter::Bracket {
        return None;
    }
    let text = attribute.stream().to_string();
    let (before, after) = text.split_once("path = \"")?;
    let file = after.split('"').next()?;
    (before.is_empty() || before.starts_with("cfg_attr")).then(|| file.into())
}

fn after_item(tokens: &[TokenTree]) -> &[TokenTree] {
    let is_end = |token: &TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        TokenTree::Punct(punct) => matches!(punct.as_char(), ';' | ','),
        _ => false,
    };
    tokens.iter().position(is_end).map_or(&[], |end| &tokens[end + 1..])
}
