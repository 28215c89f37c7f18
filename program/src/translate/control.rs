//! Blocks, branches, phis and calls.
//!
//! A phi `%7` has a second variable, `p7`, which each predecessor sets before it branches. So phis
//! that read each other all see the old values.

use super::function::{Writer, emit};
use super::types::Type;
use crate::spirv::Op;
use crate::{Id, Instruction, Module, Result};

/// The cases of an `OpSwitch`, as values and labels.
fn switch_cases<'a>(
    module: &Module,
    it: &'a Instruction,
) -> Result<impl Iterator<Item = (u64, Id)> + use<'a>> {
    let selector_type = module.definition(module.definition(it.operand(0)?)?.result_type)?;
    let bits = selector_type.operand(0)?.clamp(1, 64);
    let words = if bits > 32 { 2 } else { 1 };
    Ok(it
        .operands_from(2)
        .chunks_exact(words + 1)
        .map(move |case| {
            let value = case[..words]
                .iter()
                .rfold(0, |value, &word| value << 32 | u64::from(word));
            (value & u64::MAX >> (64 - bits), case[words])
        }))
}

/// The labels that `it` may branch to.
pub fn successors(module: &Module, it: &Instruction) -> Result<Vec<Id>> {
    Ok(match it.op() {
        Some(Op::Branch) => vec![it.operand(0)?],
        Some(Op::BranchConditional) => vec![it.operand(1)?, it.operand(2)?],
        Some(Op::Switch) => {
            let cases = switch_cases(module, it)?.map(|(_, label)| label);
            [it.operand(1)?].into_iter().chain(cases).collect()
        }
        _ => Vec::new(),
    })
}

impl Writer<'_, '_> {
    pub fn control(&mut self, it: &Instruction, op: Op) -> Result<Option<()>> {
        if matches!(op, Op::Branch | Op::BranchConditional | Op::Switch) {
            for (phi, input) in self.phi_inputs.remove(&self.block).unwrap_or_default() {
                let value = self.value(input)?;
                emit!(self, "p{phi} = {value};")?;
            }
        }
        match op {
            Op::Phi => {
                self.declare('p', it.result, self.scope.type_named(it.result_type)?)?;
                for input in it.operands.iter().step_by(2) {
                    self.inherit_access(*input, it.result);
                }
                self.assign(it, format_args!("p{}", it.result))
            }
            Op::Branch => {
                let jump = self.jump(it.operand(0)?)?;
                emit!(self, "{jump}")
            }
            Op::BranchConditional => {
                let condition = self.operand(it, 0)?;
                let (yes, no) = (self.jump(it.operand(1)?)?, self.jump(it.operand(2)?)?);
                emit!(self, "if ({condition}) {yes} else {no}")
            }
            Op::Switch => self.switch(it),
            Op::ReturnValue => {
                let value = self.operand(it, 0)?;
                emit!(self, "return {value};")
            }
            Op::Return | Op::Unreachable => self.return_anything(),
            Op::FunctionCall => self.call(it),
            _ => return Ok(None),
        }
        .map(Some)
    }

    pub fn find_phi_inputs(&mut self, body: &[Instruction]) -> Result<()> {
        for phi in body.iter().filter(|it| it.is(Op::Phi)) {
            self.scope.spend(phi.operands.len() as u64)?;
            for input in phi.operands.chunks_exact(2) {
                self.phi_inputs
                    .entry(input[1])
                    .or_default()
                    .push((phi.result, input[0]));
            }
        }
        Ok(())
    }

    pub fn return_anything(&mut self) -> Result<()> {
        match self.return_type {
            Type::Void => emit!(self, "return;"),
            _ => emit!(self, "return {{}};"),
        }
    }

    fn jump(&mut self, label: Id) -> Result<String> {
        let target = self.module.definition(label)?;
        if !target.is(Op::Label) {
            return Err(target.invalid("is the target of a branch"));
        }
        let jump = self.tangles.jump(label);
        Ok(match self.sites.before_repeating(self.block, label) {
            Some(site) => format!("{{ pi_converge(it, site + {site}); {jump} }}"),
            None => jump,
        })
    }

    fn switch(&mut self, it: &Instruction) -> Result<()> {
        let selector = self.operand(it, 0)?;
        let scalar = self.scope.shape_of(it.operand(0)?)?.scalar;
        emit!(self, "switch ({selector}) {{")?;
        for (value, label) in switch_cases(self.module, it)? {
            let jump = self.jump(label)?;
            emit!(self, "case {}: {jump}", scalar.literal(value))?;
        }
        let jump = self.jump(it.operand(1)?)?;
        emit!(self, "default: {jump} }}")
    }

    fn call(&mut self, it: &Instruction) -> Result<()> {
        let id = it.operand(0)?;
        let Some(callee) = self.scope.summaries.get(&id) else {
            return self.call_import(it, id);
        };
        self.summary.add_call(id, callee);
        let mut call = format!("f_{id}(it");
        if callee.sites > 0 {
            call += &format!(", site + {}", self.sites.take(self.block, callee.sites));
        }
        for &argument in it.operands_from(1) {
            call = call + ", " + &self.value(argument)?;
        }
        match self.scope.type_named(it.result_type)? {
            Type::Void => emit!(self, "{call});"),
            _ => self.assign(it, format_args!("{call})")),
        }
    }
}
