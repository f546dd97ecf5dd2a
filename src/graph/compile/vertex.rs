//! The states of a machine as its edges see them: by name, each perhaps a machine with states of its own.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use crate::base::error::Error;
use crate::base::names;
use crate::base::warning::Warning;
use crate::def;
use crate::graph::edges::EdgeTarget;

/// A compiled state of a machine, which may itself be a machine.
pub(super) struct MachineVertex {
    pub target: EdgeTarget,
    pub states: Range<usize>,
    pub has_exit: bool,
    /// The machines whose exit is its end: itself if it has one, and otherwise those that end its states.
    pub ending: Vec<usize>,
    /// If it is a machine, its states.
    pub inner: HashMap<String, MachineVertex>,
}

impl MachineVertex {
    pub fn plain(target: EdgeTarget, states: Range<usize>) -> Self {
        Self { target, states, has_exit: false, ending: Vec::new(), inner: HashMap::new() }
    }

    /// The state that a path such as `air/loop` leads to.
    pub fn find(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |vertex, name| vertex.inner.get(name))
    }

    /// The error for a path that leads nowhere, where `specials` could also have been meant.
    pub fn unknown(&self, path: &str, specials: &[&str]) -> Error {
        let paths = self.paths();
        names::unknown("state", path, paths.iter().map(String::as_str).chain(specials.iter().copied()))
    }

    /// Those of all the states within it, in the order of the definition.
    fn paths(&self) -> Vec<String> {
        let mut inner: Vec<_> = self.inner.iter().collect();
        inner.sort_by_key(|(_, vertex)| vertex.states.start);
        let mut paths = Vec::new();
        for (name, vertex) in inner {
            paths.push(name.clone());
            paths.extend(vertex.paths().iter().map(|path| format!("{name}/{path}")));
        }
        paths
    }
}

/// An edge whose target has yet to be found in a machine round its own.
pub(super) struct Unresolved {
    pub index: usize,
    pub def: def::Edge,
    pub place: String,
    /// What to say if it is nowhere.
    pub error: Error,
}

/// Which states of an instance any edge can lead to.
#[derive(Default)]
pub(super) struct Reach {
    /// Each machine's path, its place, and its states' names.
    machines: Vec<(String, String, Vec<String>)>,
    /// By path, the states that edges lead to from a state, and those that they lead to from anywhere.
    next: HashMap<String, Vec<String>>,
    roots: Vec<String>,
}

impl Reach {
    /// `prefix` is the machine's path, with a slash after it unless it is empty.
    pub fn add_machine(&mut self, prefix: String, place: &str, def: &def::Machine) {
        self.roots.push(format!("{prefix}{}", def.states[0].name));
        self.machines.push((
            prefix,
            place.to_owned(),
            def.states.iter().map(|state| state.name.clone()).collect(),
        ));
    }

    /// Takes the paths of an edge's ends, and no source for one that can fire anywhere.
    pub fn add_edge(&mut self, from: Option<&str>, to: &str) {
        let targets = from.map_or(&mut self.roots, |from| self.next.entry(from.to_owned()).or_default());
        targets.extend(to.match_indices('/').map(|(end, _)| &to[..end]).chain([to]).map(str::to_owned));
    }

    pub fn warnings(mut self) -> Vec<Warning> {
        let (mut reached, mut warnings) = (HashSet::new(), Vec::new());
        while let Some(path) = self.roots.pop() {
            self.roots.extend(self.next.remove(&path).unwrap_or_default());
            reached.insert(path);
        }
        for (prefix, place, names) in &self.machines {
            for (index, name) in names.iter().enumerate() {
                if !reached.contains(&format!("{prefix}{name}")) {
                    let cause = format!("state {name:?} is unreachable; only the host can play it");
                    warnings.push(Warning::at(&format!("{place}.states[{index}]"), &cause));
                }
            }
        }
        warnings
    }
}
