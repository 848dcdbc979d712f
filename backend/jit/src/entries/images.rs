//! Where the image for a new entry comes from: the cache, or else the compiler.

use ribo_runtime::value::Value;
use ribo_runtime::{Evaluation, Result};

use super::{Jit, Purpose};
use crate::compile::{self, Compiler};
use crate::image::{Image, Stub};
use crate::mir::{FunctionId, Unit};
use crate::naturals::Naturals;
use crate::shape::Shape;
use crate::specialise::specialise;
use crate::{encode, passes};

impl Jit {
    /// The key leaves out the [`Naturals`], so an image is taken only if `values` win its bet.
    pub(super) fn cached_image(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: &[Shape],
        values: &[Value],
    ) -> Result<Option<Image>> {
        let key = self.image_key(evaluation, purpose, args);
        let image = compile::lookup::<Image>(self.cache.as_deref(), key);
        let Some(image) = image.filter(|image| image.naturals.holds_for(values)) else {
            return Ok(None);
        };
        for assumption in &image.assumptions {
            if !assumption.holds(evaluation.repository)? {
                return Ok(None);
            }
        }
        self.counts.cached += image.functions.len() - Stub::ALL.len();
        Ok(Some(image))
    }

    pub(super) fn compile(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: &[Shape],
        naturals: Naturals,
    ) -> Result<Image> {
        let unit = self.optimised(evaluation, purpose, args, naturals)?;
        let key = self.image_key(evaluation, purpose, args);
        let mut compiler =
            Compiler { cache: self.cache.as_deref(), counts: &mut self.counts, fresh: Vec::new() };
        let image = Image {
            assumptions: evaluation.code.assumptions().cloned().collect(),
            naturals,
            ..compiler.compile(&unit)?
        };
        if let (Some(cache), Some(key)) = (compiler.cache, key) {
            compiler.fresh.push((key, encode(&image)));
            cache.put(&compiler.fresh);
        }
        Ok(image)
    }

    pub(super) fn optimised(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: &[Shape],
        naturals: Naturals,
    ) -> Result<Unit> {
        let mut unit = specialise(
            evaluation,
            &mut self.shapes,
            purpose.mode,
            purpose.function,
            args,
            purpose.is_caught,
        )?;
        naturals.mask_arguments(&mut unit.functions[FunctionId::ENTRY]);
        passes::optimise(&mut unit, &mut |_, _, _| {})?;
        Ok(unit)
    }

    fn image_key(
        &self,
        evaluation: &mut Evaluation<'_>,
        purpose: Purpose,
        args: &[Shape],
    ) -> Option<[u8; 32]> {
        self.cache.as_ref()?;
        let class = &evaluation.code.function(purpose.function).class;
        compile::key(
            "image",
            &(
                self.setting.get_or_init(|| compile::key("setting", evaluation.code.setting())),
                class,
                purpose.mode,
                purpose.is_caught,
                self.shapes.describe(args),
            ),
        )
    }
}
