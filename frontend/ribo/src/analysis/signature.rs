//! The parameters of the call that is being written.

use std::ops::Range;
use std::path::Path;

use ribo_budget::Budget;

use super::description::Heading;
use super::{Analysis, Description, Read};
use crate::check::index::{OpenCall, Target};
use crate::hir::{Constructor, Expansion};
use crate::types::{Head, Ty};

pub struct Signature {
    pub description: Description,
    /// Where each parameter stands in the description's code, without any receiver.
    pub params: Vec<Range<usize>>,
    /// The one that the argument at the cursor is for. It is past the last if there are too many.
    pub active: usize,
}

/// For `offset` in the file `path`, which is `root` or one of its imports.
pub fn signature(
    root: &Path,
    path: &Path,
    offset: usize,
    read: &mut Read,
    budget: &Budget,
) -> Option<Signature> {
    let analysis = Analysis::focused(root, path, offset, read, budget);
    let (file, program) = (analysis.file(path)?, &analysis.program);
    let &OpenCall { callee, has_receiver, argument: (position, name) } =
        analysis.index.call.as_ref()?;
    let target = file.occurrence(callee.range().start).filter(|it| it.span == callee)?.target;
    let constructor = match target {
        Target::Adt(adt) => Some(Constructor::Struct(adt)),
        Target::Variant(variant) => Some(Constructor::Variant(variant)),
        Target::Alias(id)
            if let Expansion::Done(ty) = program.aliases[id].expansion
                && let Head::Adt(adt) = program.types.head(ty) =>
        {
            Some(Constructor::Struct(adt))
        }
        _ => None,
    };
    let of_value = |ty: Ty| {
        let mut parts = program.types.args_of(ty, Head::Function)?;
        let after = file.returning(parts.pop()?);
        let params = parts.iter().map(|&part| file.types().write(part)).collect();
        Some(Heading { before: analysis.reporter.text(callee).into(), params, after })
    };
    let heading = match target {
        _ if let Some(of) = constructor => file.constructor_heading(of),
        Target::Definition(id) if program.definitions[id].is_function() => {
            file.function_heading(id)
        }
        Target::Definition(id) => of_value(program.definitions[id].result)?,
        Target::Field(of, position) => of_value(*program.fields_of(of)?.get_index(position)?.1)?,
        _ => of_value(analysis.local(target)?.ty)?,
    };

    let mut start = heading.before.len() + "(".len();
    let params = heading.params.iter().map(|param| {
        let range = start..start + param.len();
        start = range.end + ", ".len();
        range
    });
    let receivers = usize::from(has_receiver && !matches!(target, Target::Field(..)));
    let named =
        constructor.zip(name).and_then(|(of, name)| program.fields_of(of)?.get_index_of(&name));
    Some(Signature {
        params: params.skip(receivers).collect(),
        description: Description { code: heading.write(), ..file.describe(target)? },
        active: named.unwrap_or(position),
    })
}
