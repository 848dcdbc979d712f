//! Operations on numbers.

use crate::fault::Result;
use crate::operation::number::division_by_zero;

pub(super) fn divide_wide(high: u64, low: u64, divisor: u64) -> Result<u64> {
    let dividend = u128::from(high) << 64 | u128::from(low);
    let quotient = dividend.checked_div(divisor.into()).ok_or_else(division_by_zero)?;
    Ok(quotient as u64)
}
