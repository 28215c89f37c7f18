//! Seeded random kernels, with no undefined behaviour and only correctly rounded arithmetic.

use std::fmt::Write;

use fastrand::Rng;

use super::programs;
use crate::agreement::Case;

/// Each type has two variables, such as `uint0` and `uint1`.
const TYPES: [&str; 6] = ["uchar", "ushort", "uint", "ulong", "float", "double"];

/// `@` is an operand of the same type `T`, whose signed form is `S`.
const INTEGER: [&str; 17] = [
    "(ulong)@ + @",
    "(ulong)@ - @",
    "(ulong)@ * @",
    "@ ^ @",
    "@ & ~@",
    "@ | @",
    "(ulong)@ << (@ & 7)",
    "(S)@ >> (@ & 7)",
    "@ / (@ | 1)",
    "(S)@ % (S)(@ & 63 | 2)",
    "rotate(@, @)",
    "min((S)@, (S)@)",
    "add_sat(@, @)",
    "mul_hi((S)@, (S)@)",
    "popcount(@)",
    "(S)@ < (S)@",
    "clz(@)",
];
const FLOATING: [&str; 8] = [
    "@ + @",
    "@ - @",
    "@ * @",
    "fma(@, @, @)",
    "fabs(@)",
    "floor(@)",
    "-@",
    "(double)@ / @",
];

/// Places of type `uint`, where `@` is an index. The first [`REGISTERS`] need no memory.
const PLACES: [&str; 7] = [
    "vector.y",
    "vector.w",
    "record.middle",
    "array[@ % 8]",
    "record.words[@ % 3]",
    "*pointer",
    "((uint *)&record.last)[@ % 2]",
];
const REGISTERS: usize = 3;

struct Generator {
    random: Rng,
    text: String,
    labels: u32,
    /// Otherwise it has loops with two entries. PoCL crashes on a kernel with both, so then only
    /// barriers that change no result are added, and not for the reference.
    has_barriers: bool,
    /// Otherwise it has none once optimised, and `host` cuts it at its barriers.
    has_private_memory: bool,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.random.usize(..choices.len())]
    }

    fn fill(&mut self, template: &str, kind: &str, depth: u32) -> String {
        let template = template.replace("(S)", &format!("({})", &kind[1..]));
        let mut pieces = template.split('@');
        let first = pieces.next().unwrap_or_default().to_owned();
        pieces.fold(first, |text, piece| text + &self.value(kind, depth) + piece)
    }

    fn condition(&mut self) -> String {
        let (kind, template) = (
            self.pick(&TYPES),
            self.pick(&["@ < @", "!(@ >= @)", "@ > @ || @ == @", "@ <= @ && @ != @"]),
        );
        self.fill(template, kind, 1)
    }

    fn value(&mut self, kind: &str, depth: u32) -> String {
        let is_float = !kind.starts_with('u');
        let text = match if depth == 0 {
            self.random.u8(..4)
        } else {
            self.random.u8(3..12)
        } {
            0..=2 => format!("{kind}{}", self.random.u8(..2)),
            3 => (self.random.u64(..) >> self.random.u32(if is_float { 56..64 } else { 1..64 }))
                .to_string(),
            4 => {
                let other = self.pick(&TYPES);
                let value = self.value(other, depth - 1);
                let may_not_fit = !is_float && !other.starts_with('u');
                if may_not_fit {
                    format!("convert_{kind}_sat({value})")
                } else {
                    value
                }
            }
            5 => self.place(),
            6 if depth > 1 => format!(
                "{} ? {}",
                self.condition(),
                self.fill("@ : @", kind, depth - 1)
            ),
            _ => {
                let template = if is_float {
                    self.pick(&FLOATING)
                } else {
                    self.pick(&INTEGER)
                };
                self.fill(template, kind, depth - 1)
            }
        };
        format!("({kind})({text})")
    }

    fn place(&mut self) -> String {
        let count = if self.has_private_memory {
            PLACES.len()
        } else {
            REGISTERS
        };
        let template = self.pick(&PLACES[..count]);
        self.fill(template, "uint", 0)
    }

    fn block(&mut self, depth: u32, in_loop: bool) -> String {
        let statements: String = (0..self.random.u8(1..4))
            .map(|_| self.statement(depth, in_loop) + "\n")
            .collect();
        format!("{{\n{statements}}}")
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> String {
        match self.random.u8(..if depth == 0 { 9 } else { 14 - u8::from(self.has_barriers) }) {
            0..=3 => {
                let (kind, number) = (self.pick(&TYPES), self.random.u8(..2));
                format!("{kind}{number} += {};", self.value(kind, 3))
            }
            4 | 5 => format!("{} ^= {};", self.place(), self.value("uint", 2)),
            6 => self.fill("vector = vector.wxzy * (uint4)(@, @, 3, 5) + (vector >> @);", "uint", 1),
            7 if !self.has_private_memory => self.fill("*own += @;", "uint", 1),
            7 => self.fill("pointer = @ & 1 ? array + @ % 8 : @ & 2 ? mine : own; record = stir(record, pointer);", "uint", 0),
            8 if in_loop => format!("if ({}) {};", self.condition(), self.pick(&["break", "continue"])),
            8 => self.fill("atomic_add(&total, @);", "uint", 1),
            9 | 10 => format!("if ({}) {} else {}", self.condition(), self.block(depth - 1, in_loop), self.block(depth - 1, in_loop)),
            11 => {
                let count = self.value("uint", 1);
                format!("for (uint left = {count} % 5; left; left--) {}", self.block(depth - 1, true))
            }
            12 => {
                let (selector, cases) = (self.value("ulong", 1), [(); 3].map(|()| self.block(depth - 1, in_loop)));
                format!("switch ({selector} % 5) {{ case 0: {} case 3: {} break; default: {} }}", cases[0], cases[1], cases[2])
            }
            // A loop with two entries.
            _ => {
                self.labels += 1;
                let (label, condition) = (self.labels, self.condition());
                let [first, second] = [(); 2].map(|()| self.block(0, in_loop));
                format!(
                    "if ({condition}) goto middle{label};\ntop{label}: {first}\nmiddle{label}: {second}\n\
                     if (fuel && --fuel % 3) goto top{label};"
                )
            }
        }
    }

    fn kernel(mut self) -> String {
        for _ in 0..3 {
            for _ in 0..4 {
                let statement = self.statement(2, false);
                let _ = writeln!(self.text, "{statement}");
            }
            let distance = self.random.usize(1..programs::GROUP_SIZE);
            if self.has_barriers {
                let (rounds, body) = (self.random.u8(1..4), self.block(1, false));
                let _ = writeln!(
                    self.text,
                    "for (uint round = get_group_id(0) % {rounds}; round < {rounds}; round++) {{ {body} EXCHANGE({distance}); }}"
                );
            } else {
                self.text += "#ifndef REFERENCE\nSYNC;\n#endif\n";
            }
        }
        let statements = if self.has_barriers { "SYNC;\n" } else { "" }.to_owned() + &self.text;
        let frame = include_str!("../../kernels/random.cl").replace("// STATEMENTS", &statements);
        format!(
            "#define INDEXED {}\n{frame}",
            u8::from(self.has_private_memory)
        )
    }
}

/// A seed is left out if clang fails on its kernel, which it does on a few.
pub fn random(seeds: std::ops::Range<u64>) -> impl Iterator<Item = Case> {
    seeds.filter_map(|seed| {
        let generator = Generator {
            random: Rng::with_seed(seed),
            text: String::new(),
            labels: 0,
            has_barriers: seed % 3 != 1,
            has_private_memory: seed % 3 != 2,
        };
        let level = ["-O2", "-O1", "-O3", "-Os"][seed as usize % 4];
        let case = programs::case(&format!("random kernel {seed}"), &generator.kernel(), level);
        case.inspect_err(|error| {
            println!(
                "left out: seed {seed}: {}",
                error.lines().next().unwrap_or_default()
            )
        })
        .ok()
    })
}
