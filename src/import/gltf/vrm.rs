//! The table of a humanoid's parts, in a `.vrm` of either version or a `.vrma`.

use serde_json::Value;

use super::document::Document;

/// VRM's parts that are the same as throng's, in its own spelling.
const TRUNK: [&str; 6] = ["hips", "spine", "chest", "upperChest", "neck", "head"];
const LIMBS: [&str; 8] = ["Shoulder", "UpperArm", "LowerArm", "Hand", "UpperLeg", "LowerLeg", "Foot", "Toes"];
const FINGERS: [&str; 5] = ["Thumb", "Index", "Middle", "Ring", "Little"];
const FINGER_JOINTS: [&str; 3] = ["Proximal", "Intermediate", "Distal"];
/// Version 1 names a thumb's joints anew.
const THUMB_JOINTS: [&str; 3] = ["Metacarpal", "Proximal", "Distal"];

/// Each part's name and node. An entry that names no node of the file is left out, and the part is searched for.
pub(super) fn parts(document: &Document) -> Vec<(String, usize)> {
    let table = |extension: &str| &document.extensions[extension]["humanoid"]["humanBones"];
    let by_name =
        [table("VRMC_vrm"), table("VRMC_vrm_animation")].into_iter().find(|table| table.is_object());
    let listed = table("VRM").as_array().map_or(&[][..], Vec::as_slice);
    let node = |name: &str| {
        let entry: &Value = match by_name {
            Some(table) => &table[name],
            None => listed.iter().find(|entry| entry["bone"] == name)?,
        };
        entry["node"]
            .as_u64()
            .and_then(|node| usize::try_from(node).ok())
            .filter(|&node| node < document.nodes.len())
    };
    let mut names: Vec<(String, String)> = TRUNK.map(|part| (part.into(), part.into())).into();
    for side in ["left", "right"] {
        names.extend(LIMBS.map(|bone| (format!("{side}{bone}"), format!("{side}{bone}"))));
        for finger in FINGERS {
            let joints = if finger == "Thumb" && by_name.is_some() { THUMB_JOINTS } else { FINGER_JOINTS };
            let numbered = (1..).zip(joints);
            names.extend(numbered.map(|(number, joint)| {
                (format!("{side}{finger}{number}"), format!("{side}{finger}{joint}"))
            }));
        }
    }
    names.into_iter().filter_map(|(ours, theirs)| Some((ours, node(&theirs)?))).collect()
}
