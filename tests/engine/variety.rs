//! No two characters need move alike.

use throng::def::*;
use throng::replication::{ParameterReceiver, ParameterSender, Receiver, Sender};
use throng::*;

use crate::common::*;

fn spawn(def: &RigDef, clips: impl IntoIterator<Item = RawClip>, count: usize) -> (Crowd, Vec<Character>) {
    let mut crowd = Crowd::new(&def.build_on(&toy(clips)).unwrap());
    crowd.keep_world_transforms();
    let characters = crowd.spawn_many(count).unwrap();
    (crowd, characters)
}

fn phases(crowd: &Crowd) -> Vec<f32> {
    let mut phases = vec![0.0; crowd.rows()];
    crowd.phases(NodeId::BASE, &mut phases).unwrap();
    phases
}

fn tell_all<T: ParameterValue>(crowd: &mut Crowd, key: &str, value: T) {
    let parameter = crowd.parameter(key).unwrap();
    crowd.set_all(parameter, &vec![value; crowd.rows()]).unwrap();
}

fn values<T: ParameterValue + Default>(crowd: &mut Crowd, key: &str) -> Vec<T> {
    let (parameter, mut values) = (crowd.parameter(key).unwrap(), vec![T::default(); crowd.rows()]);
    crowd.get_all(parameter, &mut values).unwrap();
    values
}

#[track_caller]
fn assert_spread(phases: &[f32]) {
    for tenth in 0..10 {
        let count = phases.iter().filter(|&&phase| (phase * 10.0) as usize == tenth).count();
        assert!((60..=140).contains(&count), "{count} in tenth {tenth}");
    }
}

#[test]
fn crowd_stays_out_of_step() {
    let clips = ["idle", "walk", "run"];
    let at = |index: usize| {
        Edge::new("any", clips[index]).when(Condition::Equals("gait".into(), index as i32)).fade(0.2)
    };
    let by_edges = (1..3).fold(machine(clips.map(|clip| (clip, clip.into()))), |graph, index| {
        graph.edge(at(index).enter(Enter::Random))
    });
    let synced =
        |clip| Direct::new().sync(SyncMode::Phase).child(1.0, clip).child(1.0, "idle").enter(Enter::Random);
    let by_nodes = (1..3)
        .fold(machine(clips.map(|clip| (clip, synced(clip).into()))), |graph, index| graph.edge(at(index)));
    let selector = clips.into_iter().fold(Selector::new("gait").fade(0.2), Selector::child);
    let nested = Direct::new().child(1.0, selector.clone().enter(Enter::Random));
    for graph in [by_edges.into(), by_nodes.into(), selector.enter(Enter::Random).into(), Node::from(nested)]
    {
        for length in LENGTHS {
            let clips = [ramp("idle", 3.0), ramp("walk", length), ramp("run", 0.6 * length)];
            let (mut crowd, _) = spawn(&RigDef::new().graph(graph.clone()), clips, 1_000);
            let mut seen = Vec::new();
            for gait in [1, 2, 1] {
                tell_all(&mut crowd, "gait", gait);
                crowd.step(0.3).unwrap();
                assert_spread(&phases(&crowd));
                assert!(!seen.contains(&phases(&crowd)));
                seen.push(phases(&crowd));
            }
        }
    }
}

#[test]
fn new_characters_start_out_of_step_unless_they_are_sought() {
    let nested = Direct::new().child(1.0, Selector::new("idle").child("x").child("x")).enter(Enter::Random);
    let random = Random::new().child(1.0, "x").child(1.0, "x").enter(Enter::Random);
    for graph in [Clip::new("x").enter(Enter::Random).into(), nested.into(), Node::from(random)] {
        let (mut crowd, all) = spawn(&RigDef::new().graph(graph), [ramp("x", 2.0)], 1_000);
        crowd.seek(all[7], NodeId::BASE, 0.5).and(crowd.step(0.0)).unwrap();
        let first = phases(&crowd);
        assert_spread(&first);
        assert_eq!(first[7], 0.25);
        // Later picks of a random node start at their beginnings, so everyone keeps their phase.
        crowd.step(4.0).unwrap();
        phases(&crowd).iter().zip(first).for_each(|(&now, first)| assert_near(now, first.into()));
    }
}

#[test]
fn entry_offset_comes_from_a_parameter() {
    for length in LENGTHS {
        let marks =
            [("early", 0.2), ("on", 0.5), ("late", 0.7)].map(|(name, time)| Marker::new(name, time * length));
        let def = RigDef::new()
            .clip(ClipDef::new("x").track(marks.into_iter().fold(MarkerTrack::new(), MarkerTrack::marker)));
        let graph = machine([("a", Node::Empty), ("b", "x".into())])
            .edge(on("go", "any", "b").enter(Enter::Share("offset".into())));
        let mut solo = Solo::new(&def.graph(graph), &toy([ramp("x", 2.0 * length)]));
        assert_near(solo.set("offset", 0.25_f32).fire("go").step(0.0).value(), 0.5 * length);
        assert_eq!(solo.step(0.3 * length).keys(EventKind::Marker), ["on", "late"]);
        assert_near(solo.set("offset", -0.25_f32).fire("go").step(0.0).value(), 1.5 * length);
    }
}

/// The states that each character enters, in order.
fn picks(node: impl Into<Node>, steps: usize, mut order: impl FnMut(&mut Crowd)) -> Vec<Vec<String>> {
    let (mut crowd, all) =
        spawn(&RigDef::new().graph(node), [ramp("a", 0.5), ramp("b", 0.5), ramp("still", 0.0)], 65);
    let mut picks = vec![Vec::new(); all.len()];
    for _ in 0..steps {
        order(&mut crowd);
        crowd.step(0.7).unwrap();
        for event in crowd.events().iter().filter(|event| event.kind == EventKind::StateEnter) {
            picks[event.character.row()].push(crowd.event_name(event.key).to_owned());
        }
    }
    picks
}

#[test]
fn random_node_keeps_its_odds() {
    let node = || Random::new().child(1.0, "a").child(3.0, once("b")).child(0.0, "a");
    for (node, each) in [
        (node().into(), 0.5),
        (node().fade(0.1).into(), 0.4),
        (Node::from(Direct::new().child(1.0, node())), 0.5),
    ] {
        let picks = picks(node, 101, |_| ());
        assert!(
            picks.iter().all(|own| own.len() == (70.7_f64 / each).ceil() as usize) && picks[0] != picks[1]
        );
        let all = picks.concat();
        let share = |name: &str| all.iter().filter(|pick| *pick == name).count() as f64 / all.len() as f64;
        assert!((share("0") - 0.25).abs() < 0.02 && (share("1") - 0.75).abs() < 0.02 && share("2") == 0.0);
    }
    let repeats = |picks: Vec<Vec<String>>| {
        picks.iter().flat_map(|own| own.windows(2)).filter(|pair| pair[0] == pair[1]).count()
    };
    let varied = || node().child(1.0, "b").never_repeat(true);
    assert_eq!(repeats(picks(varied(), 100, |_| ())), 0);

    // In a one-shot it plays one child, and remembers that for the next shot.
    let mut shots = picks(OneShot::new("go", varied()), 50, |crowd| tell_all(crowd, "go", Trigger(true)));
    shots.iter_mut().for_each(|own| own.retain(|state| state != "idle"));
    assert!(shots.iter().all(|own| own.len() == 50));
    assert_eq!(repeats(shots), 0);
}

#[test]
fn random_node_ends_for_the_machine_above_and_keeps_a_still_pose() {
    let stills = Random::new().child(1.0, "still").child(1.0, Node::Empty);
    assert!(picks(stills.clone(), 5, |_| ()).iter().all(|own| own.len() == 1));
    let graph = machine([("act", stills.child(2.0, "a").into()), ("rest", "b".into())])
        .edge(Edge::new("act", "rest").at(Moment::End));
    assert!(picks(graph, 5, |_| ()).iter().all(|own| own.len() == 2 && own[1] == "rest"));
}

#[test]
fn random_node_plays_the_whole_of_a_child_that_it_is_left_after() {
    let node = || Random::new().fade(0.5).child(1.0, "x");
    let mut shot = Solo::graph(OneShot::new("go", node()).fade_out(0.1), [ramp("x", 1.0)]);
    assert_near(shot.fire("go").steps(&[0.05; 30]).events(EventKind::StateEnter, "idle")[1].0, 0.9);

    let leave = Edge::new("a", "b").at(Moment::End).when(Condition::Is("leave".into()));
    let mut solo =
        Solo::graph(machine([("a", node().into()), ("b", "x".into())]).edge(leave), [ramp("x", 1.0)]);
    solo.steps(&[0.1; 7]).set("leave", true).steps(&[0.1; 10]);
    assert_near(solo.events(EventKind::StateEnter, "b")[0].0, 1.5);
    assert_eq!(solo.keys(EventKind::StateEnter), ["a/0", "a/0", "b"]);
}

#[test]
fn random_children_in_a_sync_group_each_play_a_lap() {
    let marked = |clip, time| ClipDef::new(clip).track(MarkerTrack::new().marker(Marker::new(clip, time)));
    let child = |clip| Clip::new(clip).sync_group("feet");
    let node = Random::new().fade(0.2).child(3.0, child("short")).child(1.0, child("long"));
    let def = RigDef::new().clip(marked("short", 0.5)).clip(marked("long", 1.5)).graph(node);
    let mut solo = Solo::new(&def, &toy([ramp("short", 1.0), ramp("long", 3.0)]));
    let entries = solo.steps(&[0.07; 1_000]).events(EventKind::StateEnter, "1").len() as u32;
    assert!(entries > 3 && entries - solo.count("long") <= 1);
}

#[test]
fn chance_does_not_depend_on_how_time_is_split() {
    let node = |a, b| Random::new().child(1.0, a).child(1.0, b).enter(Enter::Random);
    let def = RigDef::new().graph(Blend::new(node("a", "b"), node("b", "c")).weight(0.5));
    let runs = splits(9.0).into_iter().map(|steps| {
        let (mut crowd, all) = spawn(&def, [ramp("a", 0.5), ramp("b", 0.8), ramp("c", 0.3)], 65);
        steps.iter().for_each(|&dt| crowd.step(dt).unwrap());
        all.iter().map(|&one| crowd.recipe(one).unwrap()).collect::<Vec<_>>()
    });
    let runs: Vec<_> = runs.collect();
    assert!(runs.iter().all(|run| *run == runs[0]));
}

#[test]
fn random_node_that_would_stall_is_warned_of() {
    let warnings = |node: Node| Solo::graph(node, [ramp("x", 1.0)]).rig.warnings().join("");
    let fidgets = || Random::new().child(1.0, Node::Empty).child(1.0, "x");
    assert!(warnings(fidgets().into()).contains("it stays"));
    assert_eq!(warnings(OneShot::new("go", fidgets()).into()), "");
    let graph = machine([("a", Random::new().child(1.0, "x").into()), ("b", "x".into())]);
    assert!(
        warnings(graph.edge(Edge::new("a", "b").at(Moment::Time(9.0))).into()).contains("again at each pick")
    );
}

#[test]
fn bad_odds_and_ranges_are_refused() {
    let refused = |def: RigDef, parts: &[&str]| {
        let error = def.build_on(&toy([ramp("x", 1.0)])).unwrap_err().to_string();
        assert!(parts.iter().all(|part| error.contains(part)), "{error}");
    };
    let random = |odds| Random::new().child(0.0, "x").child(odds, "x");
    refused(RigDef::new().graph(random(-1.0)), &["graph.children[1]:", "-1"]);
    refused(RigDef::new().graph(random(f64::NAN)), &["graph.children[1]:"]);
    refused(RigDef::new().graph(random(0.0)), &["graph.children:", "above 0"]);
    refused(RigDef::new().graph(random(1.0).never_repeat(true)), &["graph.never_repeat:"]);
    let drawn = |value, range| RigDef::new().parameter(ParameterDef::new("key", value).random(range));
    refused(drawn(ParameterType::Float(0.0), [2.0, 1.0]), &["parameters[0].random:", "least value first"]);
    refused(drawn(ParameterType::Int(0), [0.0, 1.5]), &["parameters[0].random:", "int"]);
    refused(drawn(ParameterType::Trigger, [0.0, 1.0]), &["parameters[0].random:"]);
    refused(
        RigDef::new().parameter(ParameterDef::new("@seed", ParameterType::Int(7))).graph(random(1.0)),
        &["do not declare"],
    );
    refused(RigDef::new().scale(0.0), &["scale:"]);
}

fn chancy() -> RigDef {
    let idles = Random::new().child(1.0, "a").child(2.0, "b").child(1.0, "a").never_repeat(true).fade(0.1);
    let gait =
        Mixer1d::new().parameter("mix").speed("pace").enter(Enter::Random).child(0.0, idles).child(1.0, "b");
    RigDef::new()
        .clip(ClipDef::new("b").velocity([0.0, 0.0, 1.0]))
        .parameter(ParameterDef::new("mix", ParameterType::Float(0.0)).random([0.0, 1.0]).smoothing(0.3))
        .parameter(ParameterDef::new("pace", ParameterType::Float(1.0)).random([0.8, 1.2]))
        .parameter(ParameterDef::new("style", ParameterType::Int(0)).random([-1.0, 1.0]))
        .scale("pace")
        .graph(gait)
}

fn spawn_chancy(count: usize) -> (Crowd, Vec<Character>) {
    spawn(&chancy(), [ramp("a", 0.5), ramp("b", 0.8)], count)
}

/// What a character does over the next two seconds.
fn future(crowd: &mut Crowd, one: Character) -> Vec<(Vec<Task>, Motion)> {
    let mut step =
        |_| crowd.step(0.1).map(|()| (crowd.recipe(one).unwrap(), crowd.root_motion(one).unwrap())).unwrap();
    (0..20).map(&mut step).collect()
}

#[test]
fn chance_replays() {
    let ((mut crowd, all), mut snapshot) = (spawn_chancy(130), Snapshot::default());
    let (one, unborn) = (all[70], crowd.save_characters(&all[70..71]).unwrap());
    let first = future(&mut crowd, one);
    crowd.snapshot(&mut snapshot);
    let (saved, wanted) = (crowd.save(), future(&mut crowd, one));
    assert_ne!(first, wanted);

    crowd.restore(&snapshot).unwrap();
    assert_eq!(future(&mut crowd, one), wanted);
    crowd.load(&saved).unwrap();
    crowd.set_execution(pool(3));
    crowd.despawn(all[3]).and(crowd.set_detail(one, Detail::UNSEEN)).unwrap();
    assert_eq!(future(&mut crowd, one), wanted);

    // In another row, it is the seed that counts.
    let (mut other, own) = spawn_chancy(1);
    let loaded = other.load_characters(&unborn).unwrap()[0];
    assert_eq!(future(&mut other, loaded), first);
    other.despawn(own[0]).unwrap();
    let heir = other.spawn().unwrap();
    assert_ne!(values::<i32>(&mut other, "@seed")[0], 0);
    other.set_by_key(heir, "@seed", values::<i32>(&mut crowd, "@seed")[70]).unwrap();
    assert_eq!(future(&mut other, heir), first);
}

#[test]
fn random_parameters_are_even_and_follow_the_seed() {
    let (mut crowd, all) = spawn_chancy(1_000);
    let (mixes, styles) = (values::<f32>(&mut crowd, "mix"), values::<i32>(&mut crowd, "style"));
    assert_spread(&mixes);
    assert_spread(
        &values::<f32>(&mut crowd, "pace")
            .iter()
            .zip(&mixes)
            .map(|(pace, mix)| ((pace - 0.8) / 0.4 + mix).fract())
            .collect::<Vec<_>>(),
    );
    assert!((-1..=1).all(|style| (280..390).contains(&styles.iter().filter(|&&own| own == style).count())));

    let seed = crowd.parameter::<i32>("@seed").unwrap();
    crowd.set_all(seed, &(0..1_000).rev().collect::<Vec<_>>()).and(crowd.set_rows(seed, &[1], &[1])).unwrap();
    assert_eq!(values::<f32>(&mut crowd, "mix")[..3], [mixes[999], mixes[1], mixes[997]]);
    crowd.set_by_key(all[1], "mix", 7.0_f32).and(crowd.set(all[1], seed, 1)).unwrap();
    assert_eq!(values::<f32>(&mut crowd, "mix")[1], 7.0);

    let (plain, _) = spawn(&RigDef::new().graph("a"), [ramp("a", 0.5)], 3);
    assert_eq!(plain.parameters().len(), 0);
    crowd.load(&plain.save()).unwrap();
    assert_eq!(values::<f32>(&mut crowd, "mix"), mixes[..3]);
}

#[test]
fn client_that_runs_the_graph_has_the_servers_chance() {
    let [(mut server, all), (mut client, own)] = [3, 3].map(spawn_chancy);
    [&mut server, &mut client].into_iter().for_each(Crowd::freeze);
    let mut receiver = ParameterReceiver::new(&client, server.schema_hash(), 3).unwrap();
    let mut sender = ParameterSender::new(&server).unwrap();
    // The client steps only when it has heard all, so it is far behind the server's picks.
    let mut tell = |server: &Crowd, tick| {
        let local = |one: Character| Some(own[2 - one.row()]);
        sender
            .write(server, tick, &all, |packet| _ = receiver.receive(packet, &mut client, local).unwrap())
            .unwrap();
    };
    tell(&server, 0);
    let wanted = all.iter().map(|&one| future(&mut server, one)).collect::<Vec<_>>();
    tell(&server, 1);
    assert_eq!(own.iter().rev().map(|&one| future(&mut client, one)).collect::<Vec<_>>(), wanted);
}

#[test]
fn scale_stretches_the_stride() {
    let def = mannequin::clips_def().scale("height").graph("walk");
    let rig = def.build_on(&mannequin::asset()).unwrap();
    let (mut crowd, head) = (Crowd::new(&rig), rig.skeleton().find("head").unwrap());
    crowd.keep_world_transforms();
    let (all, mut sender) = (crowd.spawn_many(65).unwrap(), Sender::new(&mut crowd));
    crowd.set_by_key(all[64], "height", 0.5_f32).unwrap();
    let (mut poses, mut records) = (rig.pose_buffer(Space::World, 65).unwrap(), [Instance::NONE; 128]);
    splits(2.0)[3]
        .iter()
        .for_each(|&dt| crowd.update(dt, Output::from(&mut poses).with_instances(&mut records)).unwrap());
    assert_near(crowd.world(all[0]).unwrap().translation[2], 2.8);
    assert_near(crowd.world(all[64]).unwrap().translation[2], 1.4);
    assert_eq!((records[0].scale, records[64].scale), (1.0, 0.5));
    let [whole, half] = [0, 64].map(|pose| poses.matrices(pose)[head]);
    whole
        .rows
        .as_flattened()
        .iter()
        .zip(half.rows.as_flattened())
        .for_each(|(&whole, &half)| assert_near(2.0 * half, whole.into()));

    let (set, mut sockets, mut recipes) =
        (rig.select_joints(&[head]).unwrap(), [Matrix::IDENTITY; 65], Recipes::new(&rig));
    crowd.sockets(&set, Space::World, bytemuck::cast_slice_mut(&mut sockets)).unwrap();
    assert_eq!(sockets[64], half);
    let (mut receiver, mut remote) =
        (Receiver::new(&rig, rig.pose_hash(), 65).unwrap(), rig.pose_buffer(Space::World, 65).unwrap());
    let mut heard = [Instance::NONE; 65];
    sender.send_world_transforms(true);
    sender.write(&crowd, 0, &all, |packet| receiver.receive(packet).unwrap()).unwrap();
    receiver.pose(0.0, Output::from(&mut remote).with_instances(&mut heard)).unwrap();
    assert_eq!((bits(&remote), heard[64].scale), (bits(&poses), 0.5));

    let mut unscaled = rig.pose_buffer(Space::World.encoded(Encoding::DualQuaternion), 65).unwrap();
    crowd.write_recipes(&all, &mut recipes).unwrap();
    for result in [
        crowd.pose(&mut unscaled),
        receiver.pose(0.0, &mut unscaled),
        Evaluator::new(&rig).evaluate(&recipes, &mut unscaled),
    ] {
        assert_refused(result, ErrorKind::Invalid, &["character's scale"]);
    }
}

#[test]
fn rider_follows_its_mount() {
    for length in LENGTHS {
        let mount = RigDef::new().graph(Clip::new("x").enter(Enter::Random));
        let bounce = ClipDef::new("x").track(MarkerTrack::new().marker(Marker::new("bounce", 0.31)));
        let rider = RigDef::new().clip(bounce).graph(Clip::new("x").speed(0.0));
        let ((mut mounts, all), (mut riders, _)) =
            (spawn(&mount, [ramp("x", length)], 66), spawn(&rider, [ramp("x", 0.9)], 66));
        mounts.despawn(all[65]).and(mounts.step(0.0)).unwrap();
        riders.seek_phases(NodeId::BASE, &phases(&mounts)).unwrap();
        let mut bounces = [0; 66];
        for dt in splits(length)[3].repeat(10) {
            mounts
                .step(dt)
                .and(riders.sweep_phases(NodeId::BASE, &phases(&mounts)))
                .and(riders.step(dt))
                .unwrap();
            riders.events().iter().for_each(|event| bounces[event.character.row()] += event.count);
        }
        assert_eq!((bounces[..65].to_vec(), bounces[65]), (vec![10; 65], 0));
        phases(&riders)
            .iter()
            .zip(&phases(&mounts)[..65])
            .for_each(|(&own, &wanted)| assert_near(own, wanted.into()));

        let (before, mut wrong) = (riders.save(), vec![0.5; 66]);
        wrong[40] = 1.5;
        assert_refused(riders.sweep_phases(NodeId::BASE, &wrong), ErrorKind::Invalid, &["row 40", "1.5"]);
        assert_refused(riders.seek_phases(NodeId::BASE, &wrong[1..]), ErrorKind::BufferSize, &["66 rows"]);
        assert!(riders.save() == before);
    }
}
