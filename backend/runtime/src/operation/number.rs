//! Arithmetic, ordering and casts.

use std::cmp::Ordering;

use ribo_ir::{Arithmetic, Comparison, Numeric};

use crate::equality::equal;
use crate::fault::{Fault, Result, codes};
use crate::value::Value;
use crate::value::expect::number;

#[inline]
pub fn arithmetic(op: Arithmetic, unsigned: bool, left: &Value, right: &Value) -> Result<Value> {
    let (Some(a), Some(b)) = (left.as_int(), right.as_int()) else {
        return float_arithmetic(op, left, right);
    };
    Ok(match op {
        Arithmetic::Add => a.wrapping_add(b).into(),
        Arithmetic::Sub => a.wrapping_sub(b).into(),
        Arithmetic::Mul => a.wrapping_mul(b).into(),
        Arithmetic::Div | Arithmetic::Mod if b == 0 => return Err(division_by_zero()),
        Arithmetic::Mod if unsigned => ((a as u64 % b as u64) as i64).into(),
        Arithmetic::Mod => a.wrapping_rem(b).into(),
        Arithmetic::Div if unsigned => match (a as u64, b as u64) {
            (a, b) if a % b == 0 => ((a / b) as i64).into(),
            (a, b) => (a as f64 / b as f64).into(),
        },
        Arithmetic::Div if a.wrapping_rem(b) == 0 => a.wrapping_div(b).into(),
        Arithmetic::Div => (a as f64 / b as f64).into(),
    })
}

#[inline]
fn float_arithmetic(op: Arithmetic, left: &Value, right: &Value) -> Result<Value> {
    let (a, b) = (number(left)?, number(right)?);
    Ok(Value::from(match op {
        Arithmetic::Add => a + b,
        Arithmetic::Sub => a - b,
        Arithmetic::Mul => a * b,
        Arithmetic::Div => a / b,
        Arithmetic::Mod => {
            return Err(Fault::new(codes::TYPE_MISMATCH, "a remainder is of two integers"));
        }
    }))
}

#[inline]
pub fn compare(op: Comparison, unsigned: bool, left: &Value, right: &Value) -> Result<bool> {
    let order = match (left.as_int(), right.as_int()) {
        (Some(a), Some(b)) if unsigned => Some((a as u64).cmp(&(b as u64))),
        (Some(a), Some(b)) => Some(a.cmp(&b)),
        _ => order(op, left, right)?,
    };
    Ok(match op {
        Comparison::Eq => order == Some(Ordering::Equal),
        Comparison::Neq => order != Some(Ordering::Equal),
        Comparison::Lt => order.is_some_and(Ordering::is_lt),
        Comparison::Gt => order.is_some_and(Ordering::is_gt),
        Comparison::Lte => order.is_some_and(Ordering::is_le),
        Comparison::Gte => order.is_some_and(Ordering::is_ge),
    })
}

fn order(op: Comparison, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    if let (Some(a), Some(b)) = (left.to_float(), right.to_float()) {
        Ok(a.partial_cmp(&b))
    } else if let (Some(a), Some(b)) = (left.as_text(), right.as_text()) {
        a.order(b).map(Some)
    } else if matches!(op, Comparison::Eq | Comparison::Neq) {
        Ok(equal(left, right)?.then_some(Ordering::Equal))
    } else {
        let kinds = [left, right].map(|value| value.kind().described());
        Err(Fault::new(
            codes::TYPE_MISMATCH,
            format!("{} and {} have no order", kinds[0], kinds[1]),
        ))
    }
}

/// 2^63, the first float above the signed integers.
pub const INT_LIMIT: f64 = -(i64::MIN as f64);

#[inline]
pub fn cast(value: &Value, to: Numeric) -> Result<Value> {
    let float = number(value)?;
    match (to, value.as_int()) {
        (Numeric::Float, _) => Ok(float.into()),
        (Numeric::Int, Some(bits)) => Ok(bits.into()),
        (Numeric::UInt, Some(bits)) => Ok(Value::unsigned(bits as u64)),
        (Numeric::Int, None) if (-INT_LIMIT..INT_LIMIT).contains(&float) => {
            Ok((float as i64).into())
        }
        (Numeric::UInt, None) if float > -1.0 && float < 2.0 * INT_LIMIT => {
            Ok(Value::unsigned(float as u64))
        }
        _ => Err(cast_out_of_range(float, to)),
    }
}

pub fn cast_out_of_range(float: f64, to: Numeric) -> Fault {
    let target = if to == Numeric::Int { "an integer" } else { "an unsigned integer" };
    Fault::new(codes::CAST_OUT_OF_RANGE, format!("{float:?} does not fit in {target}"))
}

pub fn division_by_zero() -> Fault {
    Fault::new(codes::DIVISION_BY_ZERO, "division by zero")
}
