//! A host with several rigs and several pools.

use std::sync::Arc;
use std::sync::mpsc::channel;
use std::time::Duration;

use throng::def::*;
use throng::*;

use crate::common::*;

fn rig(value: f32) -> Rig {
    let graph =
        machine([("A", "x".into()), ("B", Clip::new("x").name("inner").into())]).edge(on("go", "A", "B"));
    RigDef::new()
        .mask(Mask::new("m").joint("a", 1.0))
        .graph(graph)
        .build_on(&toy([constant("x", value)]))
        .unwrap()
}

/// What comes of each use of `from`'s ids on `rig`.
fn uses(rig: &Rig, from: &Rig) -> Vec<Result<()>> {
    let (clip, mask) = (from.find_clip("x").unwrap(), from.find_mask("m").unwrap());
    let (state, node) = (from.find_state(LayerId::BASE, "B").unwrap(), from.find_node("base/A").unwrap());
    let Solo { mut crowd, one, .. } = Solo::of(rig.clone());
    let (sample, mut poses) =
        (Sample { clip, time: 0.0, weight: 1.0 }, rig.pose_buffer(Space::Model, 1).unwrap());
    vec![
        rig.clip(clip).map(drop),
        rig.node(node).map(drop),
        rig.state_name(state).map(drop),
        crowd.seek(one, node, 0.1),
        crowd.sweep(one, node, 0.1),
        crowd.time_info(one, node).map(drop),
        crowd.weight(one, node).map(drop),
        crowd.play(one, state, 0.0, FadeCurve::Linear),
        crowd.play_clip(one, LayerId::BASE, clip, 0.0, FadeCurve::Linear),
        crowd.set_detail(one, Detail::FULL.joints(mask)),
        crowd.set_details(&[Detail::FULL.joints(mask)]),
        crowd.set_details_by_distance(&Bands::new(Detail::FULL.joints(mask)), &[1.0]),
        Evaluator::new(rig).blend(&[sample], 1, &mut poses),
        Recipes::new(rig).push(&[sample.into()]),
        Recipes::new(rig)
            .push(&[Task::Begin, Task::Apply { operation: Operation::Blend, weight: 1.0, mask: Some(mask) }]),
    ]
}

#[test]
fn ids_of_another_rig_are_refused_and_those_of_a_twin_are_not() {
    let own = rig(1.0);
    uses(&own, &rig(2.0)).into_iter().for_each(|used| assert_refused(used, ErrorKind::Stale, &["this rig"]));
    for twin in [rig(1.0), Rig::from_baked(&own.to_baked()).unwrap()] {
        uses(&own, &twin).into_iter().for_each(Result::unwrap);
    }
    assert_eq!(own.find_node("base").unwrap(), NodeId::BASE);
    assert!(own.nodes().filter_map(|(_, node)| node.parent()).all(|parent| own.node(parent).is_ok()));

    let other_graph = RigDef::new()
        .mask(Mask::new("m").joint("a", 1.0))
        .graph(machine([("B", "x".into()), ("A", "x".into())]));
    let used = uses(&own, &other_graph.build_on(&toy([constant("x", 1.0)])).unwrap());
    assert!(used[1..8].iter().all(Result::is_err) && used[8..].iter().all(Result::is_ok));
}

#[test]
fn crowds_updated_together_use_the_first_ones_pool_alone() {
    for threads in [1, 2] {
        let busy = Arc::new(rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap());
        let (gate, (done, is_done)) = (Arc::new(std::sync::Barrier::new(3)), channel());
        let held = gate.clone();
        busy.spawn_broadcast(move |_| _ = held.wait());
        let execution = Execution::default().pool(busy);
        let frame = std::thread::spawn(move || {
            let (mut first, mut second) = (game_crowd(200, pool(threads)).0, game_crowd(200, execution).0);
            let [mut a, mut b] = [(); 2].map(|()| game_rig().pose_buffer(Space::Model, 200).unwrap());
            Crowd::update_all(0.1, &mut [(&mut first, (&mut a).into()), (&mut second, (&mut b).into())])
                .unwrap();
            done.send(a[..] == b[..]).unwrap();
        });
        // The second crowd's pool can do nothing until the gate opens; the limit only turns a hang into a failure.
        let outcome = is_done.recv_timeout(Duration::from_secs(120));
        gate.wait();
        frame.join().unwrap();
        assert_eq!(outcome, Ok(true));
    }
}
