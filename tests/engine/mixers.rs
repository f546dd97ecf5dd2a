use glam::{Quat, Vec3};
use throng::def::*;
use throng::*;

use crate::common::*;

fn plane(points: &[([f64; 2], f32)], directional: bool) -> Solo {
    let children = points.iter().enumerate().map(|(index, point)| (point.0, index.to_string()));
    let mixer = children
        .fold(Mixer2d::new().parameter("at").directional(directional), |mixer, (at, clip)| {
            mixer.child(at, clip.as_str())
        });
    Solo::graph(mixer, points.iter().enumerate().map(|(index, point)| constant(&index.to_string(), point.1)))
}

fn at(solo: &mut Solo, point: [f32; 2]) -> f32 {
    solo.set("at", point).step(0.0).value()
}

fn orders<T: Copy>(items: &[T]) -> Vec<Vec<T>> {
    if items.is_empty() {
        return vec![Vec::new()];
    }
    let starting_with = |first: usize| {
        orders(&[&items[..first], &items[first + 1..]].concat())
            .into_iter()
            .map(move |rest| [vec![items[first]], rest].concat())
    };
    (0..items.len()).flat_map(starting_with).collect()
}

#[test]
fn triangle_weights_are_barycentric() {
    for points in orders(&[([0.0, 0.0], 0.0), ([3.0, 0.0], 3.0), ([0.0, 3.0], 6.0)]) {
        let mut solo = plane(&points, false);
        assert_near(at(&mut solo, [1.0, 1.0]), 3.0);
        assert_near(at(&mut solo, [0.5, 2.0]), 4.5);
    }
}

#[test]
fn outside_the_hull_takes_the_nearest_edge() {
    for points in orders(&[([0.0, 0.0], 1000.0), ([1.0, 0.0], 2.0), ([1.0, 1.0], 4.0), ([0.0, 1.0], 100.0)]) {
        let mut solo = plane(&points, false);
        assert_near(at(&mut solo, [2.0, 0.5]), 3.0);
        assert_near(at(&mut solo, [1e6, 0.25]), 2.5);
        assert_near(at(&mut solo, [5.0, 5.0]), 4.0);
    }
    for along in [[1.0, 1.0], [0.0, 1.0], [1.0, 0.0], [0.3, -0.7]] {
        for points in orders(
            &[(0.0, 0.0), (1.0, 10.0), (3.0, 50.0)].map(|(t, value)| ([along[0] * t, along[1] * t], value)),
        ) {
            let beside = [2.0 * along[0] - along[1], 2.0 * along[1] + along[0]].map(|number| number as f32);
            assert_near(at(&mut plane(&points, false), beside), 30.0);
        }
    }
    let twins =
        Mixer2d::new().parameter("at").child([1.0, 2.0], "x").child([0.0, 0.0], "x").child([1.0, 2.0], "y");
    let refusal = RigDef::new().graph(twins).build_on(&toy([constant("x", 0.0), constant("y", 0.0)]));
    assert_refused(
        refusal,
        ErrorKind::Invalid,
        &["graph.children[2]", "child 0 (\"x\") and child 2 (\"y\")"],
    );
}

#[test]
fn directional_mixer_is_exact_at_its_points_and_smooth_between() {
    let ring =
        [([0.0, 1.0], 1.0), ([0.0, 3.0], 5.0), ([1.0, 0.0], 2.0), ([-1.0, 0.0], 3.0), ([0.7, -0.7], 4.0)];
    for points in [&ring[..], &[&ring[..], &[([0.0, 0.0], 9.0)]].concat(), &ring[..2], &ring[2..4]] {
        let mut solo = plane(points, true);
        for (point, value) in points {
            assert_near(at(&mut solo, point.map(|number| number as f32)), f64::from(*value));
        }
        let circle = (0..=720)
            .map(|step| Vec3::from((glam::Vec2::from_angle(step as f32 * 0.5_f32.to_radians()) * 1.5, 0.0)));
        let across = (-300..=300).map(|step| Vec3::new(0.6, 0.8, 0.0) * step as f32 * 0.005);
        for path in [circle.collect::<Vec<_>>(), across.collect()] {
            let values: Vec<f32> = path.iter().map(|point| at(&mut solo, [point.x, point.y])).collect();
            assert!(values.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.05), "{points:?}");
        }
    }
    assert_near(at(&mut plane(&ring, true), [0.0, 2.0]), 3.0);
}

#[test]
fn rotation_blends_the_short_way() {
    let about_y = |degrees: f32| Quat::from_rotation_y(degrees.to_radians());
    for signs in [[1.0, 1.0], [-1.0, 1.0], [1.0, -1.0]] {
        let clips = [turned("x", about_y(178.0) * signs[0]), turned("y", about_y(-178.0) * signs[1])];
        for graph in [
            Node::from(Direct::new().child(1.0, "x").child(1.0, "y")),
            Blend::new("x", "y").weight(0.5).into(),
        ] {
            let rotation = Quat::from_array(Solo::graph(graph, clips.clone()).joint(0).rotation);
            assert!((rotation * Vec3::Z).abs_diff_eq(Vec3::NEG_Z, 1e-4));
        }
    }
}

#[test]
fn additive_applies_in_local_space() {
    let quarter = std::f32::consts::FRAC_PI_2;
    let asset = toy([
        turned("base", Quat::from_rotation_y(quarter)),
        turned("delta", Quat::from_rotation_x(quarter)),
    ]);
    let def =
        RigDef::new().clip(ClipDef::new("delta").additive(Reference::Rest)).graph(Add::new("base", "delta"));
    assert!(
        (Quat::from_array(Solo::new(&def, &asset).joint(0).rotation) * Vec3::Z)
            .abs_diff_eq(Vec3::NEG_Y, 1e-4)
    );

    let posed = |name: &str, angle: f32, scale: f32| {
        let rotations =
            [Quat::from_rotation_z(angle), Quat::from_rotation_x(angle)].map(|rotation| rotation.to_array());
        let rotation = track(Target::Rotation(0), &[0.0, 1.0], rotations.as_flattened());
        let others = [Target::Scale(0), Target::Translation(0)]
            .map(|target| track(target, &[0.0, 1.0], &[scale, 1.0, 2.0, 1.0, scale, 3.0]));
        RawClip::new(name, [rotation].into_iter().chain(others).collect())
    };
    let asset = toy([posed("clip", 1.0, 2.0), posed("reference", -0.5, 0.5)]);
    let delta = ClipDef::new("delta").source("clip").additive(Reference::Clip("reference".into(), 0.0));
    let held = || Clip::new("reference").speed(0.0);
    let matrix = |graph: Node| {
        glam::Mat4::from(
            Solo::new(&RigDef::new().clip(delta.clone()).graph(graph), &asset).step(0.4).joint(0),
        )
    };
    let wanted = matrix("clip".into());
    assert!(matrix(Add::new(held(), "delta").into()).abs_diff_eq(wanted, 2e-3));
    assert!(matrix(Add::new(held(), Subtract::new("clip", held())).into()).abs_diff_eq(wanted, 2e-3));
    assert!(matrix(Subtract::new("clip", "delta").into()).abs_diff_eq(matrix(held().into()), 2e-3));
}

#[test]
fn mask_scales_the_layer_weight() {
    let def = RigDef::new().mask(Mask::new("mask").joint("b", 0.5).subtree("c", 1.0));
    let as_layer = def.clone().graph("base").layer(Layer::new("over", "over").weight(0.5).mask("mask"));
    for def in [as_layer, def.graph(Blend::new("base", "over").weight(0.5).mask("mask"))] {
        let mut solo = Solo::new(&def, &toy([constant("base", 2.0), constant("over", 10.0)]));
        assert_eq!([0, 1, 2].map(|joint| solo.joint(joint).translation[0]), [2.0, 4.0, 6.0]);
    }
}

#[test]
fn curves_blend_like_joints() {
    let curve = |name: &str, value: f32| {
        RawClip::new(name, vec![track(Target::Curve("smile".into()), &[0.0], &[value])])
    };
    let mut asset = toy([curve("flat", 0.0), curve("wide", 1.0), constant("without", 0.0)]);
    asset.curves.push(Curve::new("smile", 0.2));
    for (first, wanted) in [("flat", 0.75), ("without", 0.8)] {
        let mut solo =
            Solo::new(&RigDef::new().graph(Direct::new().child(0.25, first).child(0.75, "wide")), &asset);
        assert_near(solo.pose(Space::Model).curves(0)[0], wanted);
    }
}

#[test]
fn child_with_no_weight_is_not_sampled() {
    let graph = Mixer1d::new()
        .parameter("at")
        .child(0.0, "x")
        .child(1.0, "y")
        .child(2.0, Blend::new("x", "y").weight("over"));
    let mut solo = Solo::graph(graph, [constant("x", 0.0), constant("y", 1.0)]);
    for (at, over, samples) in
        [(0.0, 0.5, 1), (0.5, 0.5, 2), (1.0, 0.5, 1), (1.5, 0.5, 3), (2.0, 0.0, 1), (9.0, 1.0, 1)]
    {
        solo.set::<f32>("at", at).set::<f32>("over", over).step(0.0).value();
        assert_eq!(solo.crowd.stats().samples, samples, "{at} {over}");
    }
}

#[test]
fn direct_mixer_with_no_weight_gives_the_rest_pose() {
    let graph = Direct::new().child(1.0, Direct::new().child("weight", "x")).child(1.0, "x");
    assert_near(Solo::graph(graph, [constant("x", 8.0)]).set("weight", -1.0_f32).step(0.0).value(), 4.0);
}

#[test]
fn broken_trees_are_refused_with_their_place() {
    let asset = toy([constant("Walk", 0.0)]);
    let def = RigDef::new()
        .clip(ClipDef::new("delta").source("Walk").additive(Reference::Rest))
        .mask(Mask::new("arms"));
    let refused = |graph: Node, kind, parts: &[&str]| {
        assert_refused(def.clone().graph(graph).build_on(&asset), kind, parts)
    };
    let line = || Mixer1d::new().parameter("speed");
    refused(line().into(), ErrorKind::Invalid, &["graph:", "at least one child"]);
    refused(
        line().child(0.0, "Wlak").into(),
        ErrorKind::UnknownName,
        &["graph.children[0][1].clip", "\"Walk\""],
    );
    refused(line().child(f64::NAN, "Walk").into(), ErrorKind::Invalid, &["children[0]", "not finite"]);
    refused(
        line().child(0.0, "Walk").child(1.0, "delta").into(),
        ErrorKind::Invalid,
        &["children[1]", "additive"],
    );
    refused(
        line().child(0.0, OneShot::new("go", Node::Empty)).into(),
        ErrorKind::Invalid,
        &["children[0][1]", "needs a clip"],
    );
    refused(Mixer1d::new().child(0.0, "Walk").into(), ErrorKind::Invalid, &["`parameter`"]);
    refused(Add::new("Walk", "Walk").into(), ErrorKind::Invalid, &["graph.over", "additive"]);
    refused("delta".into(), ErrorKind::Invalid, &["make the layer `additive`"]);
    refused(
        Blend::new("Walk", "Walk").mask("arm").into(),
        ErrorKind::UnknownName,
        &["graph.mask", "\"arms\""],
    );
    refused(Blend::new("Walk", "Walk").weight(1.5).into(), ErrorKind::Invalid, &["graph.weight", "1.5"]);
    refused(
        Blend::new(Clip::new("Walk").name("x"), Clip::new("Walk").name("x")).into(),
        ErrorKind::Invalid,
        &["two", "\"x\""],
    );
    refused(
        Mixer2d::new().parameter("speed").child([0.0, 0.0], line().child(0.0, "Walk")).into(),
        ErrorKind::WrongType,
        &["2D vector", "float"],
    );
    refused(
        (0..30).fold(Node::from("Walk"), |node, _| line().child(0.0, node).into()),
        ErrorKind::Limit,
        &["nested over 24"],
    );
    let wide = || (0..200).fold(Direct::new(), |mixer, _| mixer.child(1.0, "Walk"));
    refused(
        Direct::new().child(1.0, wide()).child(1.0, wide()).child(1.0, wide()).into(),
        ErrorKind::Limit,
        &["tasks"],
    );
}
