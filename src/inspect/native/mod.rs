//! Compiles a program as a run would, and picks the functions to show.

mod annotate;
mod disassemble;

use ribo_diagnostics::wording::{list, printable, quoted};
use ribo_engine::{Listing, Mark, Runner, Setting, Site};
use ribo_ir::{DECODED_NODE_BYTES, Metered};

use self::annotate::{Annotator, comment};
use super::Subject;
use super::heads::Heads;
use super::listing::{Line, Section, Stage};
use crate::data::Schema;
use crate::evaluation::{EntryPoint, Reachable, session};
use crate::language::Task;
use crate::{Error, HEAP, Kind, Tier};

#[derive(Default)]
struct Selection {
    /// The functions of each entry.
    entries: Vec<Vec<Listing>>,
    /// Why these are not simply what was asked for.
    remark: Option<String>,
    /// Whether the chosen function is only a part of them.
    is_inlined: bool,
}

impl Subject {
    pub(super) fn native_sections<const N: usize>(
        &self,
        stages: [Stage; N],
        heads: &Heads<'_>,
        task: &Task,
    ) -> Result<[Vec<Section>; N], Error> {
        let Selection { entries, remark, is_inlined } = self.select(task)?;
        let stages = stages.map(|stage| {
            let annotator = Annotator { subject: self, heads, stage, is_inlined };
            let remark = remark.iter().map(|remark| vec![comment(remark, Vec::new())]);
            let mut sections =
                Vec::from_iter(remark.map(|lines| Section { lines, ..Section::default() }));
            for (entry, listings) in entries.iter().enumerate() {
                for listing in listings.iter().take_while(|_| !task.budget().is_exhausted()) {
                    let lines = annotator.lines(listing);
                    let bytes = |it: &Line| 128 + 2 * it.text.len() + size_of_val(&it.places[..]);
                    task.budget().allocate(lines.iter().map(bytes).sum());
                    sections.push(Section { name: Some(printable(&listing.name)), entry, lines });
                }
            }
            sections
        });
        task.budget().check()?;
        Ok(stages)
    }

    fn select(&self, task: &Task) -> Result<Selection, Error> {
        task.budget().allocate(self.artifact.entities.len() * DECODED_NODE_BYTES);
        let mut starts = self.starts();
        if self.choice.is_none() {
            starts = EntryPoint::outermost(starts, &self.metered(task))?;
        }
        let mut entries = Vec::new();
        for start in starts.iter().filter(|start| self.is_shown(self.entered(start))) {
            let is_own = |it: &Listing| {
                self.choice.is_none()
                    || it.origin.path == start.entry.path
                    || self.is_shown(&it.origin.path)
            };
            entries.push(Vec::from_iter(self.compile(start, task)?.into_iter().filter(is_own)));
        }
        if let (Some(name), []) = (&self.choice, &entries[..]) {
            return self.select_from_callers(name, &starts, task);
        }
        let remark = "the program has no `main` and exports nothing, so nothing is compiled";
        let remark = entries.is_empty().then(|| remark.into());
        Ok(Selection { entries, remark, is_inlined: false })
    }

    /// Without a signature, a function is compiled only for the shapes that its callers give it.
    fn select_from_callers(
        &self,
        name: &str,
        starts: &[EntryPoint],
        task: &Task,
    ) -> Result<Selection, Error> {
        let repository = self.metered(task);
        let mut reach = Reachable::new(&repository);
        for start in starts {
            reach.add(&start.entry.path, start.entry.expression)?;
            task.budget().work(64 * self.items.len());
            if !self.shown().any(|(path, _)| reach.paths.contains(path)) {
                continue;
            }
            let mut listings = self.compile(start, task)?;
            if listings.iter().any(|listing| self.function_name(&listing.origin) == name) {
                listings.retain(|listing| self.is_shown(&listing.origin.path));
                return Ok(Selection { entries: vec![listings], ..Selection::default() });
            }
            listings.retain(|listing| listing.mir.iter().any(|(_, mark)| self.is_chosen(mark)));
            if !listings.is_empty() {
                let hosts = list(listings.iter().map(|host| quoted(&host.name)), "and");
                let remark = Some(format!("{} is inlined: its code is in {hosts}", quoted(name)));
                return Ok(Selection { entries: vec![listings], remark, is_inlined: true });
            }
        }
        let remark = format!(
            "{} leaves no code: it is folded into its callers, or never called",
            quoted(name)
        );
        Ok(Selection { remark: Some(remark), ..Selection::default() })
    }

    /// Whether an instruction belongs to the chosen function, or to what was inlined into that.
    fn is_chosen(&self, mark: &Mark) -> bool {
        mark.trace.iter().any(|site| self.is_shown(&site.path))
    }

    fn metered<'a>(&'a self, task: &'a Task) -> Metered<'a> {
        Metered { repository: &self.artifact, budget: task.budget() }
    }

    fn compile(&self, start: &EntryPoint, task: &Task) -> Result<Vec<Listing>, Error> {
        let EntryPoint { entry, signature } = start;
        task.budget().check()?;
        let (limits, grants) = (task.limits_of_part(), Kind::Source.default_grants());
        let setting = Setting::new(vec![entry.expression], grants);
        let name = |origin: &Site| match origin.occurrence == 0 && origin.path == entry.path {
            true => format!("{}.entry", self.items[self.entered(start)].name),
            false => self.function_name(origin),
        };
        let (runner, output) =
            (&mut Runner::new(setting, Tier::Native, None), &mut std::io::sink());
        let report = session::enter(HEAP, runner, &self.artifact, limits, output, |session, _| {
            let schema = Schema::new(HEAP, signature)?;
            Ok(session.list(
                entry,
                &ribo_engine::Domain::of(&schema, schema.parameters()),
                &name,
            )?)
        });
        let listings = report.result?;
        let lines = listings.iter().flat_map(|listing| listing.mir.iter().chain(&listing.clif));
        let bytes = |(text, mark): &(String, Mark)| 128 + text.len() + size_of_val(&mark.trace[..]);
        task.budget().allocate(lines.map(bytes).sum());
        Ok(listings)
    }

    /// A bound lambda's body is its node 1, and any later one belongs to a closure inside it.
    fn function_name(&self, origin: &Site) -> String {
        let name = self.items.get(&*origin.path).map_or("stored", |item| &item.name);
        if origin.occurrence > 1 { format!("{name}.closure") } else { name.into() }
    }
}
