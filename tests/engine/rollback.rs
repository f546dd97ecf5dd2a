use throng::def::*;
use throng::*;

use crate::common::*;
use crate::replication::resealed;

/// Seed 2 has steps that are not whole ticks. Stirs a crowd for that many ticks, and returns each character's last pose and place, and its events.
fn play(crowd: &mut Crowd, ticks: usize, seed: u64) -> Vec<(Vec<Matrix>, Motion, Vec<Event>)> {
    let (mut poses, mut random) =
        (crowd.rig().pose_buffer(Space::Skinning, 1_000).unwrap(), fastrand::Rng::with_seed(seed));
    let mut events = Vec::new();
    for _ in 0..ticks {
        stir(crowd, &mut random, 3);
        crowd.update(if seed == 2 { 1.0 / 59.94 } else { 1.0 / 60.0 }, &mut poses).unwrap();
        events.extend_from_slice(crowd.events());
    }
    let of = |one: Character| {
        let pose = poses.matrices(crowd.pose_index(one).unwrap().unwrap()).to_vec();
        (
            pose,
            crowd.world(one).unwrap(),
            events.iter().copied().filter(|event| event.character == one).collect(),
        )
    };
    crowd.characters().map(of).collect()
}

/// Mid-fade, with smoothers moving, a request waiting and a row vacant.
fn busy_crowd() -> (Crowd, Vec<Character>) {
    let (mut crowd, mut characters) = game_crowd(100, Execution::default());
    crowd.despawn(characters.remove(7)).unwrap();
    play(&mut crowd, 25, 1);
    assert!(characters.iter().any(|&one| crowd.slots(one, LayerId::BASE).unwrap().len() > 1));
    crowd
        .play_clip(
            characters[0],
            LayerId::BASE,
            crowd.rig().find_clip("cheer").unwrap(),
            0.3,
            FadeCurve::Smooth,
        )
        .unwrap();
    (crowd, characters)
}

#[test]
fn rollback_replays_the_same_bits() {
    let ((mut crowd, characters), mut snapshot) = (busy_crowd(), Snapshot::default());
    crowd.set_detail(characters[5], Detail::FULL.step_every(4)).unwrap();
    crowd.snapshot(&mut snapshot);
    let wanted = play(&mut crowd, 60, 2);

    let late = crowd.parameter::<i32>("late").unwrap();
    crowd.set(characters[1], late, 9).unwrap();
    crowd.watch(late).unwrap();
    crowd.despawn(characters[2]).unwrap();
    let extra = crowd.spawn_many(70).unwrap();
    crowd.restore(&snapshot).unwrap();
    assert!(
        crowd.get(characters[1], late).unwrap() == 0
            && crowd.contains(characters[2])
            && !crowd.contains(extra[69])
    );
    assert!(play(&mut crowd, 60, 2) == wanted);
    assert_refused(busy_crowd().0.restore(&snapshot), ErrorKind::Stale, &["not taken of this crowd"]);
}

#[test]
fn chosen_characters_roll_back_alone() {
    let ((mut crowd, characters), mut snapshot) = (busy_crowd(), Snapshot::default());
    let recipes =
        |crowd: &Crowd| characters.iter().map(|&one| crowd.recipe(one).unwrap()).collect::<Vec<_>>();
    crowd.snapshot_characters(&characters[..70], &mut snapshot).unwrap();
    let before = recipes(&crowd);
    let first = play(&mut crowd, 20, 3);
    let after = recipes(&crowd);
    crowd.restore(&snapshot).unwrap();
    assert!(recipes(&crowd)[..70] == before[..70] && recipes(&crowd)[70..] == after[70..]);
    assert!(play(&mut crowd, 20, 3)[..70].iter().zip(&first).all(|(a, b)| a.0 == b.0));
    crowd.despawn(characters[69]).unwrap();
    assert_refused(crowd.restore(&snapshot), ErrorKind::Stale, &["despawned"]);
}

#[test]
fn saved_crowd_goes_on_as_the_original_does() {
    let (mut crowd, characters) = busy_crowd();
    crowd.set_by_key(characters[3], "name", Custom(*b"Ada")).unwrap();
    let (bytes, mut copy) = (crowd.save(), Crowd::new(&game_rig()));
    copy.spawn_many(300).unwrap();
    copy.load(&bytes).unwrap();
    assert!(copy.characters().eq(characters.iter().copied()) && copy.save() == bytes);
    assert!(play(&mut copy, 60, 2) == play(&mut crowd, 60, 2));
    assert_eq!(copy.spawn().unwrap(), crowd.spawn().unwrap());

    let arrivals = copy.load_characters(&crowd.save_characters(&characters[3..5]).unwrap()).unwrap();
    let name = copy.parameter::<Custom<[u8; 3]>>("name").unwrap();
    assert_eq!(
        (copy.get(arrivals[0], name).unwrap().0, copy.recipe(arrivals[1]).unwrap()),
        (*b"Ada", crowd.recipe(characters[4]).unwrap())
    );
}

#[test]
fn save_outlives_new_clips_and_a_reshaped_graph() {
    let rig = |tree: Node, length: f64, states: &[&str]| {
        let machine = states
            .iter()
            .fold(Machine::new(), |machine, name| machine.state(State::new(*name, tree.clone())));
        RigDef::new()
            .graph(machine.edge(on("go", "any", states[states.len() - 1]).fade(1.0)))
            .build_on(&toy([ramp("x", length)]))
            .unwrap()
    };
    let mut solo = Solo::of(rig("x".into(), 1.0, &["a", "b"]));
    let bytes = solo.step(0.2).fire("go").step(0.4).crowd.save();
    let reshaped = Direct::new().sync(SyncMode::Phase).child("new", "x").child(1.0, "x");
    for (rig, wanted) in
        [(rig("x".into(), 2.0, &["new", "b", "a"]), 1.04), (rig(reshaped.into(), 1.0, &["a", "b"]), 0.52)]
    {
        let mut later = Solo::of(rig);
        later.crowd.load(&bytes).unwrap();
        assert_near(later.value(), wanted);
        assert_eq!(later.state(), "b");
    }
    assert_refused(
        Crowd::new(&rig("x".into(), 1.0, &["a", "bb"])).load(&bytes),
        ErrorKind::UnknownName,
        &["state \"b\""],
    );
}

#[test]
fn damaged_save_is_an_error_and_changes_nothing() {
    let (mut crowd, characters) = busy_crowd();
    let (bytes, mut random) = (crowd.save_characters(&characters[..4]).unwrap(), fastrand::Rng::with_seed(4));
    crowd.load(&bytes).unwrap();
    assert_refused(
        crowd.load(&[b"THRONGS\x09", &bytes[8..]].concat()),
        ErrorKind::Unsupported,
        &["version 9"],
    );
    for round in 0..3_000 {
        let (mut crowd, mut damaged) = (Crowd::new(&game_rig()), bytes.clone());
        crowd.load(&bytes).unwrap();
        let before = crowd.save();
        if round % 5 == 0 {
            damaged.truncate(random.usize(..bytes.len()))
        } else {
            damaged[random.usize(..bytes.len())] ^= random.u8(1..)
        }
        assert!(crowd.load(&damaged).is_err());
        if crowd.load(&resealed(damaged)).is_err() {
            assert!(crowd.save() == before);
            continue;
        }
        let mut poses = crowd.rig().pose_buffer(Space::Model, crowd.pose_count()).unwrap();
        [0.0, 0.3, -2.0].into_iter().for_each(|dt| crowd.update(dt, &mut poses).unwrap());
        assert!(poses.iter().all(|number| number.is_finite()));
    }
}
