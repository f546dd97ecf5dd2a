//! What `Crowd::step` costs a character for each feature of a graph, and as a graph grows.
//!
//! `cargo bench --bench step -- FILE WALK JOG SPRINT HIPS [PART OF A CASE'S NAME]`

use std::time::Instant;

use throng::def::*;
use throng::{Asset, Crowd, Execution, NodeId, Result, Rig};

const CHARACTERS: usize = 10_000;
const DT: f64 = 1.0 / 60.0;
const GAITS: [&str; 3] = ["walk", "jog", "sprint"];

/// The mixer of the `blend2` workload.
fn gaits(sync: SyncMode) -> Mixer1d {
    let mixer = Mixer1d::new().parameter("speed").sync(sync);
    (0..).zip(GAITS).fold(mixer, |mixer, (at, gait)| mixer.child(f64::from(at), gait))
}

fn cases(asset: &Asset, sources: &[String], hips: &str) -> Result<Vec<(&'static str, RigDef)>> {
    let mut lengths = Vec::new();
    for source in sources {
        lengths.push(f64::from(asset.clips[asset.find_clip(source)?].length));
    }
    // `dress` takes a clip and its length.
    let with_clips = |dress: &dyn Fn(ClipDef, f64) -> ClipDef| {
        let clips =
            (0..GAITS.len()).map(|at| dress(ClipDef::new(GAITS[at]).source(&sources[at]), lengths[at]));
        clips
            .fold(RigDef::new().parameter(ParameterDef::new("rate", ParameterType::Float(1.1))), RigDef::clip)
    };
    let plain = with_clips(&|clip, _| clip);
    let with_region = with_clips(&|clip, length| {
        clip.track(MarkerTrack::new().region(Region::new("planted", 0.2 * length, 0.5 * length)))
    });
    let travelling = with_clips(&|clip, length| {
        let steps = MarkerTrack::new()
            .marker(Marker::new("left", 0.1 * length))
            .marker(Marker::new("right", 0.6 * length));
        clip.track(steps).root_motion(RootMotion::new(hips).yaw(true))
    });

    let wide = (0..256)
        .fold(Mixer1d::new().parameter("speed"), |mixer, at| mixer.child(at as f64 / 128.0, GAITS[at % 3]));
    let from_any = (0..2_000).fold(Machine::new(), |machine, at| {
        let name = format!("state {at}");
        machine
            .state(State::new(&name, "walk"))
            .edge(Edge::new("any", &name).when(Condition::Equals("choice".into(), at)))
    });
    let mixers = (0..500).fold(Machine::new(), |machine, at| {
        machine.state(State::new(format!("state {at}"), gaits(SyncMode::Phase)))
    });
    let smoothed = (0..400)
        .map(|at| ParameterDef::new(format!("smoothed {at}"), ParameterType::Float(0.0)).smoothing(0.2));
    let selector = (0..4_000).fold(Selector::new("choice"), |selector, at| selector.child(GAITS[at % 3]));
    let mut over_selector = gaits(SyncMode::Phase);
    over_selector.children[0].1 =
        GAITS.into_iter().fold(Selector::new("choice").fade(0.2), Selector::child).into();
    Ok(vec![
        ("as in blend2", plain.clone().graph(gaits(SyncMode::Phase))),
        ("a sync group", plain.clone().graph(gaits(SyncMode::Phase).sync_group("feet"))),
        ("a speed from a parameter", plain.clone().graph(gaits(SyncMode::Phase).speed("rate"))),
        ("a region", with_region.graph(gaits(SyncMode::Phase))),
        ("independent", plain.clone().graph(gaits(SyncMode::Independent))),
        ("marker sync, and root motion with yaw", travelling.graph(gaits(SyncMode::Markers))),
        ("a selector beneath the mixer", plain.clone().graph(over_selector)),
        ("256 independent children", plain.clone().graph(wide)),
        ("2,000 states with edges from any", plain.clone().graph(from_any)),
        ("500 mixers", plain.clone().graph(mixers)),
        ("400 smoothed parameters at rest", smoothed.fold(plain.clone().graph("walk"), RigDef::parameter)),
        ("a selector of 4,000", plain.graph(selector)),
    ])
}

/// The median nanoseconds a character, with speeds that stay and with speeds that change in every step.
fn time_steps(rig: &Rig) -> Result<[f64; 2]> {
    let (mut crowd, mut random) = (Crowd::new(rig), fastrand::Rng::with_seed(1));
    crowd.set_execution(Execution::default().threads(1)?);
    let speed = crowd.parameter::<f32>("speed")?;
    for character in crowd.spawn_many(CHARACTERS)? {
        crowd.seek(character, NodeId::BASE, 2.0 * random.f64())?;
    }
    let mut speeds: Vec<f32> = (0..CHARACTERS).map(|_| 0.01 + 1.9 * random.f32()).collect();
    let mut medians = [0.0; 2];
    for (median, drift) in medians.iter_mut().zip([0.0, 2e-4]) {
        let mut times = Vec::new();
        for _ in 0..200 {
            speeds.iter_mut().for_each(|speed| *speed += drift);
            crowd.set_all(speed, &speeds)?;
            let start = Instant::now();
            crowd.step(DT)?;
            times.push(start.elapsed());
        }
        times.sort();
        *median = times[times.len() / 2].as_nanos() as f64 / CHARACTERS as f64;
    }
    Ok(medians)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let [file, _, _, _, hips, wanted @ ..] = &arguments[..] else {
        eprintln!(
            "this benchmark takes FILE WALK JOG SPRINT HIPS: a character, three of its clips, and a joint"
        );
        return Ok(());
    };
    let asset = Asset::load(file)?;
    println!("{:<40}{:>10}{:>10}{:>12}", "", "ns steady", "changing", "ms to build");
    for (name, def) in cases(&asset, &arguments[1..4], hips)? {
        if wanted.iter().all(|part| name.contains(part)) {
            let start = Instant::now();
            let (rig, building) = (def.build_on(&asset)?, start.elapsed());
            let [steady, changing] = time_steps(&rig)?;
            println!("{name:<40}{steady:>10.1}{changing:>10.1}{:>12}", building.as_millis());
        }
    }
    Ok(())
}
