//! A combo that branches within one clip. Each follow-up is a self transition, accepted only in its window.

use throng::def::{Condition, Edge, Enter, Machine, Moment, State};
use throng::{Crowd, EventKind, Trigger, mannequin};

fn main() -> throng::Result<()> {
    let on = |key: &str, from: &str| Edge::new(from, "combo").when(Condition::Trigger(key.into())).fade(0.1);
    let follow = |key: &str, window: &str, blow: &str| {
        on(key, "combo").during(window).enter(Enter::Marker(blow.into()))
    };
    let machine = Machine::new()
        .state(State::new("idle", "idle"))
        .state(State::new("combo", "combo"))
        .edge(on("light", "idle"))
        .edge(follow("light", "after_jab", "cross"))
        .edge(follow("heavy", "after_jab", "kick"))
        .edge(follow("heavy", "after_cross", "kick"))
        .edge(Edge::new("combo", "idle").at(Moment::Marker("done".into())).fade(0.15));
    let rig = mannequin::clips_def().graph(machine).build_on(&mannequin::asset())?;

    let fights: [&[(u32, &str)]; 3] = [
        &[(0, "light"), (20, "light"), (45, "heavy")],
        &[(0, "light"), (20, "heavy")],
        &[(0, "light"), (5, "heavy")],
    ];
    for inputs in fights {
        let mut crowd = Crowd::new(&rig);
        let (fighter, mut blows) = (crowd.spawn()?, Vec::new());
        for frame in 0..180 {
            for (_, key) in inputs.iter().filter(|input| input.0 == frame) {
                crowd.set_by_key(fighter, key, Trigger(true))?;
            }
            crowd.step(1.0 / 60.0)?;
            let windows = crowd.events().iter().filter(|event| event.kind == EventKind::RegionEnter);
            blows.extend(
                windows.filter_map(|event| {
                    crowd.event_name(event.key).strip_prefix("after_").map(str::to_owned)
                }),
            );
        }
        println!("{inputs:?} lands {}", blows.join(", "));
    }
    Ok(())
}
