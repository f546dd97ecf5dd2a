//! Chooses the nodes that become joints, and puts them in parent-first order.

use glam::{DAffine3, DMat3, DMat4, DQuat, DVec3};

use super::document::{Document, Node};
use super::item;
use crate::asset::{Joint, Skeleton};
use crate::base::error::{At, Result, ensure, error};
use crate::base::exact::Exact;
use crate::base::transform::Transform;

/// Where each node is in the skeleton.
pub(super) struct Nodes {
    joints: Vec<Option<usize>>,
    /// The nearest joint at or above each node, and the matrix from the node's space to that joint's.
    carriers: Vec<(Option<usize>, DAffine3)>,
}

impl Nodes {
    /// Joints are the nodes that a skin, an animation or a VRM's table names, all beneath those, and all above. In a
    /// file with no skin or animation, every node is one.
    pub fn new(document: &Document, keeps_still_nodes: bool) -> Result<(Self, Skeleton)> {
        let nodes = &document.nodes;
        ensure!(!nodes.is_empty(), Invalid, "the file has no nodes, so nothing to animate");
        let parents = parents(nodes)?;
        let mut order = depth_first(nodes, &parents)?;
        let (mut kept, moved) = named_nodes(document)?;
        if !kept.contains(&true) || (keeps_still_nodes && document.skins.is_empty()) {
            kept.fill(true);
        }
        // A VRM animation need not move every part of its body. The rest come last, so they move no other's index.
        let first = with_relatives(kept.clone(), &order, &parents);
        super::vrm::parts(document).into_iter().for_each(|(_, node)| kept[node] = true);
        let kept = with_relatives(kept, &order, &parents);
        order.sort_by_key(|&node| !first[node]);

        let mut joints = Vec::new();
        let mut joint_of = vec![None; nodes.len()];
        for &node in order.iter().filter(|&&node| kept[node]) {
            let name = nodes[node].name.clone().unwrap_or_default();
            let mut parent = parents[node].and_then(|parent| joint_of[parent]);
            let (shear, rest) = rest_transform(&nodes[node]);
            if let Some(shear) = shear {
                let cause =
                    "it is animated, but its matrix has shear, which no rotation and scale can stand for";
                ensure!(!moved[node], Invalid, at format!("nodes[{node}].matrix"), "{cause}");
                joints.push(Joint::new(format!("{name} (shear)"), parent, shear));
                parent = Some(joints.len() - 1);
            }
            joint_of[node] = Some(joints.len());
            joints.push(Joint { name, parent, rest, node: Some(node) });
        }
        let mut carriers: Vec<_> = joint_of.iter().map(|&joint| (joint, DAffine3::IDENTITY)).collect();
        for &node in order.iter().filter(|&&node| !kept[node]) {
            let (joint, above) = parents[node].map_or((None, DAffine3::IDENTITY), |parent| carriers[parent]);
            let (shear, rest) = rest_transform(&nodes[node]);
            let own = shear.into_iter().chain([rest]).map(|part| Exact::from(part).affine());
            carriers[node] = (joint, own.fold(above, |above, own| above * own));
        }
        Ok((Self { joints: joint_of, carriers }, Skeleton::new(joints)?))
    }

    pub fn is_joint(&self, node: usize) -> bool {
        self.joints[node].is_some()
    }

    /// The joint that a node is or rides on, if any, and the node's place on it.
    pub fn carrier(&self, node: usize) -> (Option<usize>, DAffine3) {
        self.carriers[node]
    }

    /// The joint of a node that a skin, an animation or a VRM's table names.
    pub fn joint(&self, node: usize) -> usize {
        self.joints[node].expect("every node that the file names is a joint")
    }
}

/// Adds all that is beneath the kept nodes, and then all that is above.
fn with_relatives(mut kept: Vec<bool>, order: &[usize], parents: &[Option<usize>]) -> Vec<bool> {
    for &node in order {
        kept[node] |= parents[node].is_some_and(|parent| kept[parent]);
    }
    for &node in order.iter().rev() {
        if let Some(parent) = parents[node].filter(|_| kept[node]) {
            kept[parent] = true;
        }
    }
    kept
}

fn parents(nodes: &[Node]) -> Result<Vec<Option<usize>>> {
    let mut parents = vec![None; nodes.len()];
    for (index, node) in nodes.iter().enumerate() {
        for &child in &node.children {
            let place = format_args!("nodes[{index}].children");
            item(nodes, child, "node").at(place)?;
            if let Some(other) = parents[child].replace(index).filter(|&other| other != index) {
                let cause = error!(
                    Invalid,
                    "node {child} is a child of node {other} too: nodes must form trees, with no cycle"
                );
                return Err(cause.at(place));
            }
        }
    }
    Ok(parents)
}

fn depth_first(nodes: &[Node], parents: &[Option<usize>]) -> Result<Vec<usize>> {
    let mut order = Vec::with_capacity(nodes.len());
    let mut reached = vec![false; nodes.len()];
    let mut stack: Vec<usize> = (0..nodes.len()).rev().filter(|&node| parents[node].is_none()).collect();
    while let Some(node) = stack.pop() {
        // A parent may list a child twice.
        if !std::mem::replace(&mut reached[node], true) {
            order.push(node);
            stack.extend(nodes[node].children.iter().rev());
        }
    }
    // What no root reaches hangs from a cycle, and enough steps up from it land in the cycle.
    let stray = reached.iter().position(|&reached| !reached);
    match std::iter::successors(stray, |&node| parents[node]).nth(nodes.len()) {
        Some(node) => Err(error!(Invalid, "a cycle of nodes: this one is its own ancestor")
            .at(format_args!("nodes[{node}]"))),
        None => Ok(order),
    }
}

/// For each node: whether a skin or an animation names it, and whether an animation moves it.
fn named_nodes(document: &Document) -> Result<(Vec<bool>, Vec<bool>)> {
    let (mut named, mut moved) = (vec![false; document.nodes.len()], vec![false; document.nodes.len()]);
    for (index, skin) in document.skins.iter().enumerate() {
        for (place, &node) in skin.joints.iter().enumerate() {
            item(&document.nodes, node, "node").at(format_args!("skins[{index}].joints[{place}]"))?;
            named[node] = true;
        }
    }
    for (index, animation) in document.animations.iter().enumerate() {
        for (place, channel) in animation.channels.iter().enumerate() {
            if let Some((node, property)) = channel.target.property() {
                item(&document.nodes, node, "node")
                    .at(format_args!("animations[{index}].channels[{place}].target"))?;
                named[node] = true;
                moved[node] |= ["translation", "rotation", "scale"].contains(&property);
            }
        }
    }
    Ok((named, moved))
}

/// A node's transform. A matrix with shear needs two: the first is for a joint above the node's own.
fn rest_transform(node: &Node) -> (Option<Transform>, Transform) {
    let identity = Transform::IDENTITY;
    let Some(matrix) =
        node.matrix.map(|columns| DMat4::from_cols_array(&columns)).filter(|&m| m != DMat4::IDENTITY)
    else {
        let translation = node.translation.unwrap_or(identity.translation);
        // Some exporters leave a rotation that was never set as zeros, and viewers show no rotation.
        let rotation = node.rotation.filter(|&rotation| rotation != [0.0; 4]).unwrap_or(identity.rotation);
        let scale = node.scale.unwrap_or(identity.scale);
        return (None, Transform { translation, rotation, scale });
    };
    let DAffine3 { matrix3, translation } = DAffine3::from_mat4(matrix);
    let inner = principal_axes(matrix3);
    let outer = Exact::split(&DAffine3 { matrix3: matrix3 * DMat3::from_quat(inner), translation }).into();
    if inner == DQuat::IDENTITY {
        return (None, outer);
    }
    (Some(outer), Exact { rotation: inner.conjugate(), ..Exact::IDENTITY }.into())
}

/// A rotation that, applied first, leaves the matrix with perpendicular columns (Jacobi's method). It is
/// the identity if they are so already, but for the rounding of a file.
fn principal_axes(matrix: DMat3) -> DQuat {
    const PAIRS: [(usize, usize, DVec3); 3] = [(0, 1, DVec3::Z), (1, 2, DVec3::X), (2, 0, DVec3::Y)];
    let skew =
        |m: DMat3, a: usize, b: usize| m.col(a).normalize_or_zero().dot(m.col(b).normalize_or_zero()).abs();
    let mut rotation = DQuat::IDENTITY;
    if PAIRS.iter().any(|&(a, b, _)| skew(matrix, a, b) > 2e-4) {
        for &(a, b, axis) in PAIRS.iter().cycle().take(36) {
            let turned = matrix * DMat3::from_quat(rotation);
            let (a, b) = (turned.col(a), turned.col(b));
            let angle = 0.5 * libm::atan2(2.0 * a.dot(b), a.length_squared() - b.length_squared());
            rotation *= DQuat::from_axis_angle(axis, angle);
        }
    }
    rotation
}
