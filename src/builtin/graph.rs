//! The character's markers, masks and graph.

use super::clips::{BLOWS, WIND_UP};
use super::gait::GAITS;
use crate::base::time::Looping;
use crate::def::{
    ClipDef, Condition, Edge, Enter, FadeCurve, Layer, Machine, Marker, MarkerTrack, Mask, Mixer1d, Mixer2d,
    Moment, OneShot, ParameterDef, ParameterType, Region, RigDef, State, SyncMode,
};

/// Returns a definition of the mannequin's clips and masks with no graph, as a start for a graph of your own.
///
/// It has every clip with its markers and travel, and the masks `upper_body`, `arms` and `no_fingers`.
pub fn clips_def() -> RigDef {
    let mut def = RigDef::new().clip(ClipDef::new("idle"));
    for gait in &GAITS {
        let feet = [("left", 0.0), ("right", gait.seconds / 2.0)]
            .map(|(name, time)| Marker::new(name, time).key("footstep"));
        let track = MarkerTrack { markers: feet.into(), ..MarkerTrack::new().name("feet") };
        def = def
            .clip(ClipDef::new(gait.name).velocity([gait.velocity[0], 0.0, gait.velocity[1]]).track(track));
    }
    let mut combo = MarkerTrack::new().name("blows");
    for (blow, name) in ["jab", "cross", "kick"].into_iter().enumerate() {
        let (start, end, lands) = (BLOWS[blow], BLOWS[blow + 1], BLOWS[blow] + [0.17, 0.22, 0.35][blow]);
        combo = combo.marker(Marker::new(name, start)).marker(Marker::new("done", end - 0.15));
        combo = combo.region(Region::new("hit", lands, lands + 0.12)).region(Region::new(
            format!("after_{name}"),
            lands,
            end - 0.15,
        ));
    }
    let held = Region::new("wind_up", WIND_UP[0], WIND_UP[1])
        .repeat(true)
        .comment("Repeats until the host releases it.");
    let once = |name: &str| ClipDef::new(name).looping(Looping::Once);
    let no_fingers =
        Mask::new("no_fingers").subtree("root", 1.0).subtree("hand_left", 0.0).subtree("hand_right", 0.0);
    def.clip(
        once("jump").track(
            MarkerTrack::new().marker(Marker::new("take_off", 0.33)).marker(Marker::new("land", 0.83)),
        ),
    )
    .clip(once("combo").track(combo))
    .clip(once("throw").track(MarkerTrack::new().region(held).marker(Marker::new("let_go", 1.15))))
    .clip(once("wave"))
    .clip(once("cheer"))
    .clip(once("flinch"))
    .mask(Mask::new("upper_body").subtree("spine", 0.4).subtree("upper_chest", 1.0))
    .mask(Mask::new("arms").subtree("shoulder_left", 1.0).subtree("shoulder_right", 1.0))
    .mask(no_fingers.joint("hand_left", 1.0).joint("hand_right", 1.0))
}

/// Returns the mannequin's definition: [`clips_def`] with a game's graph.
///
/// | parameter | |
/// |---|---|
/// | `speed` | a smoothed float: 0 stands, 1.4 walks and 4 runs |
/// | `direction` | a smoothed 2D vector, to the left and ahead, of length up to 1; `[0, 1]` by default |
/// | `jump` | a trigger |
/// | `attack` | a trigger: a jab, and while a blow is landing the next one |
/// | `wave` | a trigger, on a layer over the upper body |
pub fn def() -> RigDef {
    with_graph(|locomotion| locomotion)
}

/// Returns the mannequin's definition, [`def`], with variety among characters. Each draws its `height`, which is its
/// scale, and its `pace` from its seed, and starts to stand or walk at a random phase.
pub fn varied_def() -> RigDef {
    let drawn = |key: &str, range| ParameterDef::new(key, ParameterType::Float(1.0)).random(range);
    with_graph(|locomotion| locomotion.speed("pace").enter(Enter::Random))
        .parameter(drawn("height", [0.72, 1.15]))
        .parameter(drawn("pace", [0.9, 1.1]))
        .scale("height")
}

fn with_graph(vary: fn(Mixer1d) -> Mixer1d) -> RigDef {
    let directions = |centre: &str, gait: &str| {
        let spokes =
            [([0.0, 1.0], ""), ([0.0, -1.0], "_back"), ([1.0, 0.0], "_left"), ([-1.0, 0.0], "_right")];
        let mixer = Mixer2d::new()
            .name(format!("{gait}s"))
            .parameter("direction")
            .directional(true)
            .child([0.0, 0.0], centre);
        spokes
            .into_iter()
            .fold(mixer, |mixer, (place, suffix)| mixer.child(place, format!("{gait}{suffix}").as_str()))
    };
    let locomotion =
        Mixer1d::new().name("gait").parameter("speed").sync(SyncMode::Markers).child(0.0, "idle");
    let locomotion =
        locomotion.child(1.4, directions("idle", "walk")).child(4.0, directions("jog_in_place", "run"));
    let on = |trigger: &str, from: &str, to: &str| {
        Edge::new(from, to).when(Condition::Trigger(trigger.to_owned())).curve(FadeCurve::Smooth)
    };
    let follow = |after: &str, next: &str| {
        on("attack", "combo", "combo").during(after).enter(Enter::Marker(next.to_owned())).fade(0.12)
    };
    let machine = Machine::new()
        .state(State::new("locomotion", vary(locomotion)))
        .state(State::new("jump", "jump"))
        .state(State::new("combo", "combo"))
        .edge(on("jump", "locomotion", "jump").fade(0.12))
        .edge(on("attack", "locomotion", "combo").fade(0.15))
        .edge(Edge::new("jump", "locomotion").at(Moment::BeforeEnd(0.2)).fade(0.2))
        .edge(follow("after_jab", "cross"))
        .edge(follow("after_cross", "kick"))
        .edge(follow("after_kick", "jab"))
        .edge(Edge::new("combo", "locomotion").at(Moment::Marker("done".to_owned())).fade(0.15));
    clips_def()
        .parameter(ParameterDef::new("speed", ParameterType::Float(0.0)).smoothing(0.25))
        .parameter(ParameterDef::new("direction", ParameterType::Vec2(0.0, 1.0)).smoothing(0.25))
        .graph(machine)
        .layer(
            Layer::new("gesture", OneShot::new("wave", "wave").fade_in(0.2).fade_out(0.3)).mask("upper_body"),
        )
}
