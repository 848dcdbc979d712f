//! Compiles a program as a run would, and sets source lines among the instructions.

mod disassemble;

use foldhash::HashSet;
use ribo_diagnostics::wording::{cut, list, printable, quoted};
use ribo_engine::{Listing, Runner, Setting, Site, Trace};
use ribo_ir::{DECODED_NODE_BYTES, Metered};

use super::Subject;
use super::lines::SourceLine;
use super::listing::{Line, Stage};
use crate::data::Schema;
use crate::evaluation::{EntryPoint, Reachable, session};
use crate::language::Task;
use crate::{Error, HEAP, Kind, Tier};

/// Around the code of an inlined function, so many lines of its host are kept.
const CONTEXT: usize = 6;

#[derive(Default)]
struct Selection {
    listings: Vec<Listing>,
    /// Why these are not simply what was asked for.
    remark: Option<String>,
    /// For a function that is inlined in them, the paths whose code is its own or its callees'.
    inlined: Option<HashSet<String>>,
}

impl Subject {
    pub(super) fn native_lines<const N: usize>(
        &self,
        stages: [Stage; N],
        task: &Task,
    ) -> Result<[Vec<Line>; N], Error> {
        let Selection { listings, remark, inlined } = self.select(task)?;
        let stages = stages.map(|stage| {
            let mut lines = Vec::from_iter(remark.iter().map(|remark| comment(remark, None)));
            for listing in listings.iter().take_while(|_| !task.budget().is_exhausted()) {
                let earlier = lines.len();
                lines.extend((!lines.is_empty()).then(|| code("", Vec::new())));
                self.write(listing, stage, inlined.as_ref(), &mut lines);
                let bytes = |line: &Line| 128 + 2 * line.text.len() + size_of_val(&line.places[..]);
                task.budget().allocate(lines[earlier..].iter().map(bytes).sum());
            }
            lines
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
        let mut listings = Vec::new();
        for start in starts.iter().filter(|start| self.is_shown(self.entered(start))) {
            let is_own = |it: &Listing| {
                self.choice.is_none()
                    || it.origin.path == start.entry.path
                    || self.is_shown(&it.origin.path)
            };
            listings.extend(self.compile(start, task)?.into_iter().filter(is_own));
        }
        if let (Some(name), []) = (&self.choice, &listings[..]) {
            return self.select_from_callers(name, &starts, task);
        }
        let remark = "the program has no `main` and exports nothing, so nothing is compiled";
        Ok(Selection {
            remark: listings.is_empty().then(|| remark.into()),
            listings,
            inlined: None,
        })
    }

    /// Without a signature, a function is compiled only for the shapes that its callers give it.
    fn select_from_callers(
        &self,
        name: &str,
        starts: &[EntryPoint],
        task: &Task,
    ) -> Result<Selection, Error> {
        // A tail call leaves no trace, so the code of a callee counts as the function's.
        let repository = self.metered(task);
        let mut family = Reachable::new(&repository);
        for (path, item) in self.shown() {
            family.add(path, item.hash)?;
        }
        let (family, mut reach) = (family.paths, Reachable::new(&repository));
        for start in starts {
            reach.add(&start.entry.path, start.entry.expression)?;
            task.budget().work(64 * self.items.len());
            if !self.shown().any(|(path, _)| reach.paths.contains(path)) {
                continue;
            }
            let mut listings = self.compile(start, task)?;
            if listings.iter().any(|listing| self.function_name(&listing.origin) == name) {
                listings.retain(|listing| self.is_shown(&listing.origin.path));
                return Ok(Selection { listings, ..Selection::default() });
            }
            listings.retain(|Listing { origin, mir, .. }| {
                let is_callee = family.contains(&*origin.path) && !self.is_shown(&origin.path);
                !is_callee && mir.iter().any(|(_, trace)| is_within(trace, &family))
            });
            if !listings.is_empty() {
                let hosts = list(listings.iter().map(|host| quoted(&host.name)), "and");
                let remark = Some(format!("{} is inlined: its code is in {hosts}", quoted(name)));
                return Ok(Selection { listings, remark, inlined: Some(family) });
            }
        }
        let remark = format!(
            "{} leaves no code: it is folded into its callers, or never called",
            quoted(name)
        );
        Ok(Selection { remark: Some(remark), ..Selection::default() })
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
        let bytes = |(text, trace): &(String, Trace)| 128 + text.len() + size_of_val(&trace[..]);
        task.budget().allocate(lines.map(bytes).sum());
        Ok(listings)
    }

    /// A bound lambda's body is its node 1, and any later one belongs to a closure inside it.
    fn function_name(&self, origin: &Site) -> String {
        let name = self.items.get(&*origin.path).map_or("stored", |item| &item.name);
        if origin.occurrence > 1 { format!("{name}.closure") } else { name.into() }
    }

    fn write(
        &self,
        listing: &Listing,
        stage: Stage,
        inlined: Option<&HashSet<String>>,
        lines: &mut Vec<Line>,
    ) {
        let origin = self.line_map.of(&listing.origin.path, listing.origin.occurrence);
        let from =
            origin.map(|place| format!(" from {}", self.location(place))).unwrap_or_default();
        lines.push(comment(
            &format!("{}: {} bytes{from}", listing.name, listing.code.len()),
            origin,
        ));

        let disassembly;
        let instructions = match stage {
            Stage::Mir => &listing.mir,
            Stage::Clif => &listing.clif,
            Stage::Asm => {
                disassembly = disassemble::disassemble(listing);
                &disassembly
            }
        };
        let Some(family) = inlined else { return self.annotate(instructions, lines) };
        // Machine code without a site could be anyone's; in the other stages it only heads a block.
        let is_foreign = |(_, trace): &(String, Trace)| match trace.is_empty() {
            true => stage != Stage::Asm,
            false => !is_within(trace, family),
        };
        let (mut start, mut end) = (0, 0);
        for run in instructions.chunk_by(|a, b| is_foreign(a) == is_foreign(b)) {
            end += run.len();
            if is_foreign(&run[0]) && run.len() > 3 * CONTEXT {
                self.annotate(&instructions[start..end - run.len() + CONTEXT], lines);
                lines.push(comment(
                    &format!("… {} lines of other code", run.len() - 2 * CONTEXT),
                    None,
                ));
                start = end - CONTEXT;
            }
        }
        self.annotate(&instructions[start..], lines);
    }

    fn annotate(&self, instructions: &[(String, Trace)], lines: &mut Vec<Line>) {
        let mut current = None;
        for (text, trace) in instructions {
            let places = self.places_of(trace);
            if let Some(&place) =
                places.first().filter(|&&place| current.replace(place) != Some(place))
            {
                let source = &self.line_map.sources[place.file].text()[self.line_map.range(place)];
                let text = format!("    ; {}  {}", self.location(place), cut(source.trim(), 100));
                lines.push(Line {
                    is_comment: true,
                    ..code(&text.replace('\t', " "), places.clone())
                });
            }
            lines.push(code(text, places));
        }
    }

    fn places_of(&self, trace: &Trace) -> Vec<SourceLine> {
        let mut places =
            Vec::from_iter(trace.iter().filter_map(|it| self.line_map.of(&it.path, it.occurrence)));
        places.dedup();
        places
    }

    fn location(&self, place: SourceLine) -> String {
        let file = std::path::Path::new(self.line_map.sources[place.file].name());
        format!(
            "{}:{}",
            cut(&file.file_name().unwrap_or_default().to_string_lossy(), 60),
            place.line + 1
        )
    }
}

fn is_within(trace: &Trace, paths: &HashSet<String>) -> bool {
    trace.iter().any(|site| paths.contains(&*site.path))
}

fn code(text: &str, places: Vec<SourceLine>) -> Line {
    Line { text: printable(text), is_comment: false, places }
}

fn comment(text: &str, place: Option<SourceLine>) -> Line {
    Line { is_comment: true, ..code(&format!("; {text}"), Vec::from_iter(place)) }
}
