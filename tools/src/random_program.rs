//! Seeded random shaders, to compare one way of running them with another.

use fastrand::Rng;

use crate::assembler::{SCALAR_OPERATIONS, VECTOR_OPERATIONS};

/// The one texture instruction in a random program. Nothing reads its result: it is there so that
/// the code around it must keep its quad together.
pub const DERIVATIVE: &str = "getGradients r9, r1.xy, tf0";

/// The operations whose last bits differ from one device to another.
pub const INEXACT_OPERATIONS: [&str; 12] =
    ["exp", "logc", "log", "rcpc", "rcpf", "rcp", "rsqc", "rsqf", "rsq", "sqrt", "sin", "cos"];

const SUBROUTINES: u32 = 2;

/// A program of exact operations and of every kind of control flow, which always ends.
///
/// It works on `r1` to `r4`, and then runs `epilogue`. It reads `c0` to `c15`, where `c0` must be
/// `(3, 1, _, _)`, and `b0` to `b3` and `i0` to `i3`. It overwrites `r5` to `r9`.
pub fn random_program(seed: u64, epilogue: &str) -> String {
    let mut writer =
        Writer { rng: Rng::with_seed(seed), lines: Vec::new(), labels: 0, callable: 0 };
    // A third of the programs have jumps that no `if` or loop describes.
    let tangled = seed.is_multiple_of(3);
    for _ in 0..3 {
        if tangled { writer.tangle() } else { writer.block(2) }
    }
    writer.lines.push(format!("{epilogue}; end"));
    for subroutine in 0..SUBROUTINES {
        writer.callable = subroutine + 1;
        writer.lines.push(format!("f{subroutine}:"));
        writer.block(1);
        writer.lines.push("ret".into());
    }
    writer.lines.join("\n")
}

struct Writer {
    rng: Rng,
    lines: Vec<String>,
    labels: u32,
    /// The first subroutine that may be called from here, so that none calls itself.
    callable: u32,
}

impl Writer {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())]
    }

    fn label(&mut self) -> String {
        self.labels += 1;
        format!("l{}", self.labels)
    }

    fn swizzle(&mut self, length: usize) -> String {
        (0..length).map(|_| self.pick(&['x', 'y', 'z', 'w'])).collect()
    }

    fn register(&mut self) -> &'static str {
        self.pick(&["r1", "r2", "r3", "r4", "r1", "r2", "r3", "r4", "r[1+aL]"])
    }

    fn source(&mut self, constant: bool, length: usize) -> String {
        let name = match constant {
            true => self.pick(&["c1", "c2", "c9", "c15", "c[4+a0]", "c[3+aL]"]),
            false => self.register(),
        };
        let (sign, bar) = (self.pick(&["", "", "-"]), self.pick(&["", "", "", "|"]));
        format!("{sign}{bar}{name}{bar}.{}", self.swizzle(length))
    }

    fn destination(&mut self) -> String {
        let (saturate, register) = (self.pick(&["", "", "", "_sat"]), self.register());
        format!("{saturate} {register}.{}", self.pick(&["x", "y", "z", "w", "xy", "yw", "xzw"]))
    }

    fn scalar(&mut self) -> String {
        let name = self.pick(&SCALAR_OPERATIONS);
        let operands = match name {
            // A killed pixel shows nothing, so kills are rare.
            _ if name.starts_with("kill") && self.rng.u8(..8) > 0 => return self.scalar(),
            _ if name.is_empty() || INEXACT_OPERATIONS.contains(&name) => return self.scalar(),
            "setp_clr" | "retain_prev" => String::new(),
            "mulsc" | "addsc" | "subsc" => {
                format!(", c2.{}, r{}.{}", self.swizzle(1), self.rng.u8(1..5), self.swizzle(1))
            }
            _ => format!(", {}", self.source(false, 2)),
        };
        format!("{name}{}{operands}", self.destination())
    }

    fn instruction(&mut self) {
        let (name, count) = match self.pick(&VECTOR_OPERATIONS) {
            (name, _) if name.starts_with("kill") => ("mad", 3),
            operation => operation,
        };
        let constant = self.rng.usize(..4);
        let sources: Vec<_> = (0..count).map(|n| self.source(n == constant, 4)).collect();
        let mut line = format!("{name}{}, {}", self.destination(), sources.join(", "));
        match self.rng.u8(..8) {
            0 => line = DERIVATIVE.into(),
            1 => line = self.scalar(),
            2..5 if count < 3 && constant >= count => line = format!("{line} + {}", self.scalar()),
            _ => {}
        }
        let guard = self.pick(&["", "", "", "", "(p0) ", "(!p0) "]);
        self.lines.push(format!("{guard}{line}"));
    }

    fn set_predicate(&mut self) {
        let source = self.source(false, 1);
        self.lines.push(format!("setp_gt r5.x, {source}"));
    }

    fn condition(&mut self) -> &'static str {
        self.set_predicate();
        self.pick(&["p0", "!p0", "p0", "!p0", "b0", "!b1", "b2", "!b3"])
    }

    fn block(&mut self, depth: u32) {
        for _ in 0..self.rng.u8(2..5) {
            match self.rng.u8(..if depth > 0 { 9 } else { 5 }) {
                0..4 => self.instruction(),
                4 => {
                    let condition = self.condition();
                    self.lines.push(format!("if {condition}"));
                    (0..self.rng.u8(1..4)).for_each(|_| self.instruction());
                    self.lines.push("endif".into());
                }
                5 | 6 => self.if_else(depth - 1),
                7 => self.counted_loop(depth - 1),
                _ if self.callable < SUBROUTINES => {
                    let (condition, callee) =
                        (self.condition(), self.rng.u32(self.callable..SUBROUTINES));
                    self.lines.push(format!("call {condition}, f{callee}"));
                }
                _ => self.instruction(),
            }
        }
    }

    fn if_else(&mut self, depth: u32) {
        let (condition, other, done) = (self.condition(), self.label(), self.label());
        self.lines.push(format!("jmp {condition}, {other}"));
        self.block(depth);
        if self.rng.bool() {
            self.lines.push(format!("jmp {done}; {other}:"));
            self.block(depth);
            self.lines.push(format!("{done}:"));
        } else {
            self.lines.push(format!("{other}:"));
        }
    }

    fn counted_loop(&mut self, depth: u32) {
        let (constant, done) = (self.rng.u8(..4), self.label());
        self.lines.push(format!("loop i{constant}"));
        self.block(depth);
        if self.rng.bool() {
            self.early_exit(constant, &done);
            self.block(0);
        }
        self.set_predicate();
        let breaks = self.pick(&["", "", " p0", " !p0"]);
        self.lines.push(format!("endloop i{constant}{breaks}; {done}:"));
    }

    /// A second `endloop`, inside one branch or two.
    fn early_exit(&mut self, constant: u8, done: &str) {
        let (condition, stays) = (self.condition(), self.label());
        self.lines.push(format!("jmp {condition}, {stays}"));
        self.instruction();
        if self.rng.u8(..3) == 0 {
            self.early_exit(constant, done);
            self.instruction();
        } else {
            let breaks = self.pick(&["", " p0", " !p0"]);
            self.lines.push(format!("endround i{constant}{breaks}"));
            (0..self.rng.u8(..2)).for_each(|_| self.instruction());
            self.lines.push(format!("jmp {done}"));
        }
        self.lines.push(format!("{stays}:"));
    }

    /// A backward jump, taken up to three times, with a way in and a way out across its edges.
    fn tangle(&mut self) {
        let [top, middle, out] = [(); 3].map(|()| self.label());
        let enters = self.condition();
        self.lines.push(format!("mov r8.x, c0.x; jmp {enters}, {middle}; {top}:"));
        self.block(1);
        let leaves = self.condition();
        self.lines.push(format!("jmp {leaves}, {out}; {middle}:"));
        self.block(1);
        self.lines
            .push(format!("add r8.x, r8.x, -c0.y; setp_gt r5.x, r8.x; jmp p0, {top}; {out}:"));
    }
}
