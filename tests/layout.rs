//! No modules of any crate import each other in a ring, and each of the library's uses only those before it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const CRATES: [&str; 8] = [
    "src",
    "src/bin/throng",
    "bindings/bevy/src",
    "bindings/c/src",
    "bindings/flat/src",
    "bindings/python/src",
    "bindings/web/module/src",
    "examples/viewer/src",
];

/// The library's top modules, in the order of the architecture's table.
const ORDER: [&str; 24] = [
    "base",
    "simd",
    "def",
    "asset",
    "builtin",
    "import",
    "humanoid",
    "retarget",
    "clip",
    "modifier",
    "graph",
    "recipe",
    "pose",
    "rig",
    "state",
    "sim",
    "schedule",
    "evaluator",
    "skinning",
    "ground",
    "crowd",
    "replication",
    "export",
    "mannequin",
];

/// A module or an item, by its names from the crate's root.
type Names = Vec<String>;

/// Each module's code, without comments and tests.
fn read_modules(folder: &Path, parent: &[String], modules: &mut BTreeMap<Names, String>) {
    for entry in std::fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        let name = path.file_stem().unwrap().to_str().unwrap();
        let is_parent = ["mod", "lib", "main"].contains(&name);
        let module = if is_parent { parent.to_vec() } else { [parent, &[name.into()]].concat() };
        if module == ["bin"] || path.extension().is_some_and(|extension| extension != "rs") {
            continue;
        }
        if path.is_dir() {
            read_modules(&path, &module, modules);
        } else {
            let text = std::fs::read_to_string(&path).unwrap();
            let lines = text.lines().take_while(|line| !line.starts_with("mod tests"));
            modules.insert(module, lines.filter(|line| !line.trim_start().starts_with("//")).collect());
        }
    }
}

/// What the `crate::` and `super::` paths in a module's code lead to. The library may take nothing at all from its root.
fn imports(module: &[String], code: &str, is_library: bool) -> Vec<Names> {
    let words = code.split(|letter: char| !letter.is_alphanumeric() && !"_:{,".contains(letter));
    let text = words.collect::<Vec<_>>().join(" ");
    let mut found = Vec::new();
    for (start, from) in [("crate::", &[][..]), ("super::", &module[..module.len() - 1])] {
        for (at, _) in text.match_indices(start).filter(|(at, _)| !text[..*at].ends_with("::")) {
            let rest = text[at + start.len()..].replace(", ", ",");
            let path = rest.split(' ').next().unwrap();
            let (stem, list) = path.split_once('{').unwrap_or(("", path.split(',').next().unwrap()));
            for item in list.split(',') {
                let mut names = from.to_vec();
                for name in format!("{stem}{item}").split("::") {
                    if name == "super" {
                        names.pop();
                    } else {
                        names.push(name.into());
                    }
                }
                let is_from_root = is_library && start == "crate::" && !ORDER.contains(&names[0].as_str());
                assert!(!is_from_root, "{module:?} imports {names:?} by way of the root, which hides rings");
                found.push(names);
            }
        }
    }
    found
}

/// The siblings that each module uses. An import counts for the two modules at which the paths part.
fn sibling_imports(folder: &str) -> BTreeMap<Names, BTreeSet<Names>> {
    let mut modules = BTreeMap::new();
    read_modules(&Path::new(env!("CARGO_MANIFEST_DIR")).join(folder), &[], &mut modules);
    let root = modules.remove(&Names::new()).unwrap();
    let reexports =
        root.split(';').filter_map(|item| Some(item.split_once("pub use ")?.1.split_once("::")?.1));
    let reexported: BTreeSet<_> = reexports.flat_map(|list| list.split([' ', ',', ':', '{', '}'])).collect();
    let mut uses = BTreeMap::<Names, BTreeSet<Names>>::new();
    for (module, code) in &modules {
        for target in imports(module, code, folder == "src") {
            // A binding's root has items of its own, so there only what it re-exports is refused.
            let first = target.first().filter(|name| !name.is_empty() && !modules.contains_key(&target[..1]));
            let hides_rings = first.is_some_and(|name| reexported.contains(name.as_str()));
            assert!(!hides_rings, "{folder}: {module:?} imports {target:?} by way of the root");
            let parting = module.iter().zip(&target).position(|(own, other)| own != other);
            if let Some(depth) = parting.filter(|&depth| modules.contains_key(&target[..=depth])) {
                uses.entry(module[..=depth].to_vec()).or_default().insert(target[..=depth].to_vec());
            }
        }
    }
    uses
}

#[test]
fn top_modules_use_only_those_before_them() {
    let place = |module: &Names| ORDER.iter().position(|name| *name == module[0]).unwrap();
    let uses = sibling_imports("src");
    assert!(uses[&vec!["sim".to_string()]].contains(&vec!["state".to_string()]));
    for (module, used) in uses.iter().filter(|(module, _)| module.len() == 1) {
        let later: Vec<_> = used.iter().filter(|other| place(other) > place(module)).collect();
        assert!(later.is_empty(), "{module:?} uses {later:?}");
    }
}

#[test]
fn no_modules_import_each_other_in_a_ring() {
    for folder in CRATES {
        let mut uses = sibling_imports(folder);
        assert!(!uses.is_empty(), "{folder}: no import was found");
        // A module that uses none of those that are left, or that none of them uses, is in no ring.
        while let Some(free) = uses.keys().find(|&module| {
            !uses[module].iter().any(|used| uses.contains_key(used))
                || !uses.values().any(|used| used.contains(module))
        }) {
            uses.remove(&free.clone());
        }
        assert!(uses.is_empty(), "{folder}: these are in a ring: {uses:?}");
    }
}
