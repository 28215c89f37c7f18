//! Turns one instruction into actions.

use super::{
    Access, Action, CARRY, Formula, Operand, Parsed, Register, SINK, Special,
    body::Compiler,
    float, integer,
    tokens::Tokens,
    types::{Class, Opcode, Type},
    warp::Collective,
};

pub(super) const UNKNOWN: &str = "this instruction is unknown, or is not simulated";
const ZERO: Operand = Operand::Constant(0);

fn is_shared(opcode: &Opcode) -> bool {
    opcode.has("shared") || opcode.has("shared::cta")
}

/// The elements of `{a, b}`, or else the one operand.
pub(super) fn elements(mut tokens: Tokens) -> Parsed<Vec<Tokens>> {
    match tokens.peek() {
        "{" => Ok(tokens.enclosed("{", "}")?.list()),
        _ => Ok(vec![tokens]),
    }
}

impl<'a> Compiler<'a> {
    pub fn instruction(&mut self, word: &str, operands: &[Tokens<'a>]) -> Parsed {
        let opcode = Opcode::parse(word);
        let action = match (opcode.name, operands) {
            ("exit", []) => Action::Exit,
            ("trap", []) => Action::Trap,
            ("membar" | "fence", []) => Action::Fence,
            ("griddepcontrol", []) if opcode.has("wait") => Action::AwaitEarlierKernel,
            ("prefetch" | "prefetchu", _) => return Ok(()),
            ("nanosleep", [time]) => Action::Sleep(self.value(*time)?),
            ("bar" | "barrier", [_]) if opcode.first() == "sync" => Action::Barrier,
            ("bar", [mask]) if opcode.has("warp") => self.collective(&opcode, None, &[*mask])?,
            ("shfl" | "vote" | "redux" | "match" | "activemask", [to, from @ ..]) => {
                self.collective(&opcode, Some(*to), from)?
            }
            ("ld" | "ldu", [to, address]) => {
                Action::Load(self.access(&opcode, *address)?, self.registers(*to)?)
            }
            ("st", [address, from]) => {
                let from = self.values(&elements(*from)?)?;
                Action::Store(self.access(&opcode, *address)?, from)
            }
            ("atom", [to, address, from @ ..]) => {
                let to = self.register(&mut to.clone())?;
                self.atomic(&opcode, to, *address, from)?
            }
            ("red", [address, from @ ..]) => self.atomic(&opcode, SINK, *address, from)?,
            ("tex" | "suld", [data, address]) | ("sust", [address, data]) => {
                self.texel_access(&opcode, *data, *address)?
            }
            ("cvta", [to, from]) => self.convert_address(&opcode, *to, *from)?,
            ("mov", [to, from]) => return self.mov(&opcode, *to, *from),
            (_, [to, from @ ..]) => return self.compute(&opcode, *to, from),
            _ => return Err(UNKNOWN.into()),
        };
        self.emit(action);
        Ok(())
    }

    fn value(&mut self, mut tokens: Tokens<'a>) -> Parsed<Operand> {
        let operand = self.operand(&mut tokens)?;
        match tokens.peek() {
            "" => Ok(operand),
            extra => Err(format!("unexpected `{extra}`")),
        }
    }

    pub fn values(&mut self, list: &[Tokens<'a>]) -> Parsed<Vec<Operand>> {
        list.iter().map(|&tokens| self.value(tokens)).collect()
    }

    pub fn padded<const N: usize>(&mut self, list: &[Tokens<'a>]) -> Parsed<[Operand; N]> {
        let mut values = self.values(list)?;
        values.resize(N.max(list.len()), ZERO);
        values.try_into().map_err(|_| "too many operands".into())
    }

    pub fn registers(&mut self, tokens: Tokens<'a>) -> Parsed<Vec<Register>> {
        let mut list = elements(tokens)?;
        list.iter_mut().map(|it| self.register(it)).collect()
    }

    /// A base with an optional `+ offset`.
    fn sum(&mut self, mut tokens: Tokens<'a>) -> Parsed<(Operand, u64)> {
        let base = self.operand(&mut tokens)?;
        tokens.take("+");
        let offset = if tokens.peek().is_empty() {
            0
        } else {
            tokens.number()?
        };
        Ok((base, offset))
    }

    fn access(&mut self, opcode: &Opcode, mut address: Tokens<'a>) -> Parsed<Access> {
        let (base, offset) = self.sum(address.enclosed("[", "]")?)?;
        if opcode.has("shared::cluster") {
            return Err(UNKNOWN.into());
        }
        Ok(Access {
            base,
            offset,
            shared: is_shared(opcode),
            element: *opcode.types.first().ok_or(UNKNOWN)?,
        })
    }

    fn atomic(
        &mut self,
        opcode: &Opcode,
        to: Register,
        address: Tokens<'a>,
        from: &[Tokens<'a>],
    ) -> Parsed<Action> {
        let access = self.access(opcode, address)?;
        let formula = match access.element.class {
            Class::Float if opcode.has("add") => float::sum(access.element),
            Class::Float => return Err(UNKNOWN.into()),
            _ => integer::combination(opcode, access.element).ok_or(UNKNOWN)?,
        };
        Ok(Action::Atomic(access, to, self.padded(from)?, formula))
    }

    /// Only shared memory has addresses of its own; the other spaces use generic ones.
    fn convert_address(
        &mut self,
        opcode: &Opcode,
        mut to: Tokens<'a>,
        from: Tokens<'a>,
    ) -> Parsed<Action> {
        let (address, offset) = self.sum(from)?;
        let formula: Formula = match (is_shared(opcode), opcode.has("to")) {
            (false, _) => Box::new(|[address, offset, ..]| address.wrapping_add(offset)),
            (true, true) => Box::new(|[address, _, base, _]| address.wrapping_sub(base)),
            (true, false) => Box::new(|[address, offset, base, _]| {
                base + u64::from(address.wrapping_add(offset) as u32)
            }),
        };
        let base = Operand::Special(Special::SharedBase, 0);
        let operands = [address, Operand::Constant(offset), base, ZERO];
        Ok(Action::Compute(self.register(&mut to)?, operands, formula))
    }

    /// Copies a value, packs a vector into one, or unpacks one into a vector.
    fn mov(&mut self, opcode: &Opcode, to: Tokens<'a>, from: Tokens<'a>) -> Parsed {
        let whole = opcode.types.first().ok_or(UNKNOWN)?;
        let (to, parts) = (self.registers(to)?, elements(from)?);
        let bits = whole.bits / to.len().max(parts.len()) as u32;
        if let ([to], [_, _, ..]) = (&to[..], &parts[..]) {
            let append = move |sum: u64, part: &u64| sum << bits | part & ((1 << bits) - 1);
            let formula = Box::new(move |parts: [u64; 4]| parts.iter().rfold(0, append));
            let action = Action::Compute(*to, self.padded(&parts)?, formula);
            self.emit(action);
            return Ok(());
        }
        let (value, offset) = self.sum(from)?;
        for (index, to) in (0..).zip(to) {
            let part = move |[value, ..]: [u64; 4]| value.wrapping_add(offset) >> (index * bits);
            self.emit(Action::Compute(
                to,
                [value, ZERO, ZERO, ZERO],
                Box::new(part),
            ));
        }
        Ok(())
    }

    fn collective(
        &mut self,
        opcode: &Opcode,
        to: Option<Tokens<'a>>,
        from: &[Tokens<'a>],
    ) -> Parsed<Action> {
        let mut results = [SINK; 2];
        if let Some(mut to) = to {
            results[0] = self.register(&mut to)?;
            if to.take("|") {
                results[1] = self.register(&mut to)?;
            }
        }
        let (members, from) = match from.split_last() {
            Some((members, from)) => (Some(self.value(*members)?), from),
            None => (None, from),
        };
        let collective = Collective::new(opcode, results, self.padded(from)?, members);
        Ok(Action::Warp(collective.ok_or(UNKNOWN)?))
    }

    fn compute(&mut self, opcode: &Opcode, mut to: Tokens<'a>, from: &[Tokens<'a>]) -> Parsed {
        let (result, mut operands) = (self.register(&mut to)?, self.padded(from)?);
        if !to.peek().is_empty() {
            return Err(UNKNOWN.into());
        }
        if let Some([sum, carry]) = integer::with_carry(opcode) {
            operands[3] = Operand::Register(CARRY);
            // The result may overwrite an operand that the carry needs, and the carry its own.
            let kept = self.new_register();
            self.emit(Action::Compute(kept, operands, sum));
            if opcode.has("cc") {
                self.emit(Action::Compute(CARRY, operands, carry));
            }
            let copy = Box::new(|[value, ..]: [u64; 4]| value);
            self.emit(Action::Compute(result, [Operand::Register(kept); 4], copy));
            return Ok(());
        }
        let is_float = |it: &Type| it.class == Class::Float;
        let formula = match opcode.name != "selp" && opcode.types.iter().any(is_float) {
            true => float::formula(opcode),
            false => integer::formula(opcode),
        };
        self.emit(Action::Compute(result, operands, formula.ok_or(UNKNOWN)?));
        Ok(())
    }
}
