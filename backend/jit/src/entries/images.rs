//! Where the image for a new entry comes from: the cache, or else the compiler.

use ribo_runtime::value::Value;
use ribo_runtime::{Evaluation, Result};

use super::{EntryKey, Jit};
use crate::compile::{self, Compiler};
use crate::encoding::encode;
use crate::image::{Image, Stub};
use crate::mir::{FunctionId, Unit};
use crate::passes;
use crate::shape::Shape;
use crate::specialise::specialise;
use crate::speculation::RangeSpeculation;

impl Jit {
    /// The key leaves out the [`RangeSpeculation`], so an image is taken only if `values` satisfy
    /// it.
    pub(super) fn cached_image(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
        values: &[Value],
    ) -> Result<Option<Image>> {
        self.cached_image_if(evaluation, entry_key, args, |it| it.holds_for(values))
    }

    pub(super) fn cached_image_if(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
        serves: impl FnOnce(RangeSpeculation) -> bool,
    ) -> Result<Option<Image>> {
        let key = self.image_key(evaluation, entry_key, args);
        let image = compile::lookup::<Image>(self.cache.as_deref(), key);
        let Some(image) = image.filter(|image| serves(image.speculation)) else {
            return Ok(None);
        };
        if !Self::holds(&image, evaluation)? {
            return Ok(None);
        }
        self.counts.cached += image.functions.len() - Stub::ALL.len();
        Ok(Some(image))
    }

    /// Whether the store is still as the image assumes.
    pub(super) fn holds(image: &Image, evaluation: &Evaluation<'_>) -> Result<bool> {
        let mut assumptions = image.assumptions.iter();
        assumptions.try_fold(true, |all, it| Ok(all && it.holds(evaluation.repository)?))
    }

    pub(super) fn compile(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
        speculation: RangeSpeculation,
    ) -> Result<Image> {
        let unit = self.optimised(evaluation, entry_key, args, speculation, false)?;
        let key = self.image_key(evaluation, entry_key, args);
        let mut compiler = Compiler {
            cache: self.cache.as_deref(),
            counts: &mut self.counts,
            patience: self.patience,
            fresh: Vec::new(),
        };
        let image = Image {
            assumptions: evaluation.code.assumptions().cloned().collect(),
            speculation,
            ..compiler.compile(&unit)?
        };
        if let (Some(cache), Some(key)) = (compiler.cache, key) {
            compiler.fresh.push((key, encode(&image)));
            #[expect(unsafe_code, reason = "what a cache gives back is executed")]
            // SAFETY: each entry was just compiled from what its key is the hash of.
            unsafe {
                cache.put(&compiler.fresh);
            }
        }
        Ok(image)
    }

    pub(super) fn optimised(
        &mut self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
        speculation: RangeSpeculation,
        traces_tail_calls: bool,
    ) -> Result<Unit> {
        let mut unit = specialise(
            evaluation,
            &mut self.shapes,
            entry_key.mode,
            entry_key.function,
            args,
            entry_key.is_caught,
            traces_tail_calls,
        )?;
        speculation.mask_arguments(&mut unit.functions[FunctionId::ENTRY]);
        passes::optimise(&mut unit, &mut |_, _, _| {})?;
        Ok(unit)
    }

    fn image_key(
        &self,
        evaluation: &mut Evaluation<'_>,
        entry_key: EntryKey,
        args: &[Shape],
    ) -> Option<[u8; 32]> {
        self.cache.as_ref()?;
        let class = &evaluation.code.function(entry_key.function).class;
        compile::key(
            "image",
            &(
                self.setting.get_or_init(|| compile::key("setting", evaluation.code.setting())),
                class,
                entry_key.mode,
                entry_key.is_caught,
                self.shapes.describe(args),
            ),
        )
    }
}
