//! Arithmetic that fails on overflow: one operation for each expression of [`ribo_ir::checked`].
//!
//! Two integers whose result fits take the fast path. Anything else is evaluated by the formulas
//! that define the operation, so that the outcome and the steps are those of any other evaluator.

use ribo_ir::checked::{Checked, Formula};
use ribo_ir::{Arithmetic, Numeric};

use super::{is_true, number};
use crate::fault::{Fault, Result, codes};
use crate::limits::Meter;
use crate::value::{Kind, Value};

/// The steps to charge before the operation: the `if`, and the nodes down to its first leaf.
pub(crate) fn steps_before(op: Checked) -> u64 {
    1 + op.definition().overflows.first_depth()
}

/// The steps to charge once it has succeeded. When it fails, it charges what it took by itself.
pub(crate) fn steps_after(op: Checked) -> u64 {
    1 + op.definition().overflows.size() + op.definition().result.size() - steps_before(op)
}

#[inline]
pub fn checked(op: Checked, left: &Value, right: &Value, meter: &mut Meter) -> Result<Value> {
    if (left.kind(), right.kind()) == (Kind::Int, Kind::Int)
        && let Some(result) = op.apply(left.bits().cast_signed(), right.bits().cast_signed())
    {
        return Ok(result.into());
    }
    by_definition(op, [left, right], meter)
}

#[cold]
fn by_definition(op: Checked, operands: [&Value; 2], meter: &mut Meter) -> Result<Value> {
    let (definition, mut steps) = (op.definition(), 1);
    let outcome = evaluate(&definition.overflows, operands, &mut steps).and_then(|overflows| {
        if is_true(&overflows) {
            steps += 1;
            return Err(overflow(op, operands));
        }
        evaluate(&definition.result, operands, &mut steps)
    });
    outcome.or_else(|fault| meter.charge(steps - steps_before(op)).and(Err(fault)))
}

fn evaluate(formula: &Formula, operands: [&Value; 2], steps: &mut u64) -> Result<Value> {
    *steps += 1;
    let parts = formula.parts().iter().map(|part| evaluate(part, operands, steps));
    let parts = parts.collect::<Result<Vec<_>>>()?;
    let unsigned = formula.parts().iter().any(|it| matches!(it, Formula::Cast(Numeric::UInt, _)));
    match *formula {
        Formula::Operand(position) => Ok(operands[position].clone()),
        Formula::Int(value) => Ok(value.into()),
        Formula::Float(value) => Ok(value.into()),
        Formula::Arithmetic(op, _) => number::arithmetic(op, unsigned, &parts[0], &parts[1]),
        Formula::Compare(op, _) => {
            number::compare(op, unsigned, &parts[0], &parts[1]).map(Value::from)
        }
        Formula::And(_) => Ok(parts.iter().all(is_true).into()),
        Formula::Cast(to, _) => number::cast(&parts[0], to),
    }
}

fn overflow(op: Checked, operands: [&Value; 2]) -> Fault {
    let is_unsigned = op.numeric() == Numeric::UInt;
    let [left, right] = operands.map(|operand| match operand.as_int() {
        Some(bits) if is_unsigned => bits.cast_unsigned().to_string(),
        Some(bits) => bits.to_string(),
        None => operand.to_float().unwrap_or(f64::NAN).to_string(),
    });
    let (symbol, wrapping) = match op.arithmetic() {
        Arithmetic::Add => ("+", "`+%`"),
        Arithmetic::Sub => ("-", "`-%`"),
        Arithmetic::Mul => ("*", "`*%`"),
        Arithmetic::Div | Arithmetic::Mod => ("/", "`*% -1`"),
    };
    let target = if is_unsigned { "a `UInt`" } else { "an `Int`" };
    let message =
        format!("{left} {symbol} {right} does not fit in {target}; to wrap around, use {wrapping}");
    Fault::new(codes::OVERFLOW, message)
}
