//! Characters with several materials, and with meshes to choose from.

use bevy::camera::visibility::{RenderLayers, VisibilityClass};
use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;
use bevy_throng::throng::{Rig, mannequin};
use bevy_throng::*;

use crate::apps::*;
use crate::puppet::Puppet;
use crate::replication::Link;
use crate::studio::*;

/// The built-in character, with its first mesh in a material of its own.
fn two_part_rig(meshes: impl Fn(&str) -> String) -> Rig {
    let mut asset = mannequin::asset();
    asset.meshes[0].is_double_sided = true;
    let text = format!(r#"(version: 1, graph: "idle", {})"#, meshes(&asset.meshes[0].name));
    Rig::from_text_on(&text, "", &asset).unwrap()
}

#[test]
fn chosen_meshes_and_further_parts_follow_their_character_here_and_at_a_client() {
    #[derive(Component)]
    struct Look(i32);

    let mut studio = Studio::new();
    studio.add_parameter("look", |look: &Look| look.0);
    let empty = studio.picture("parts-empty");
    let [whole, less] = ["", "Hide"].map(|rule| {
        let rig =
            two_part_rig(
                |name| if rule.is_empty() { String::new() } else { format!("meshes: [Hide({name:?})]") },
            );
        let mut puppet = Puppet::new(&mut studio, &rig, Transform::IDENTITY);
        puppet.seek(&mut studio, 0.0);
        let picture = studio.picture(&format!("parts-bevy{rule}"));
        studio.entity(puppet.root).despawn();
        picture
    });
    assert!(whole.differences(&less) > 300);

    let choosing =
        two_part_rig(|name| format!(r#"meshes: [Choice(parameter: "look", options: [{name:?}, []])]"#));
    let rig = studio.add_rig(&choosing);
    let character = studio.spawn((Character(rig.clone()), Look(0)));
    studio.picture("parts-whole").assert_matches(&whole, &empty);
    assert_eq!(studio.get::<Children>(character).len(), 1);
    studio.entity(character).insert(Look(1));
    studio.next_frame("parts-less").assert_matches(&less, &empty);
    let handle = studio.character(character);
    studio.crowd(&rig, |crowd| crowd.set_by_key(handle, "look", 0).unwrap());
    studio.next_frame("parts-whole-again").assert_matches(&whole, &empty);

    studio.entity(character).insert(RenderLayers::layer(5));
    assert_eq!(studio.picture("parts-other-layer").differences(&empty), 0);
    studio.entity(character).remove::<RenderLayers>().insert(Look(0));
    // A reload leaves no frame without it, and no part behind.
    studio.frames(3);
    studio.world_mut().resource_mut::<Assets<RigAsset>>().insert(&rig, choosing.clone().into()).unwrap();
    studio.next_frame("parts-reloaded").assert_matches(&whole, &empty);
    assert_eq!(studio.get::<Children>(character).len(), 1);
    studio.entity(character).remove::<Character>();
    assert_eq!(studio.next_frame("parts-gone").differences(&empty), 0);

    let mut server = server();
    server.add_parameter("look", |look: &Look| look.0);
    server.world_mut().resource_mut::<Time<Virtual>>().pause();
    let rig = server.add_rig(&choosing);
    let mut link = Link::new(&mut server, &rig, &mut studio);
    let character = server.spawn(Character(rig));
    for (look, wanted) in [(1, &less), (0, &whole)] {
        server.entity(character).insert(Look(look));
        link.frame(&mut server, &mut studio);
        studio.picture("parts-replicated").assert_matches(wanted, &empty);
    }
}

#[test]
fn character_stays_whole_whatever_is_done_to_its_children() {
    let mut studio = Studio::new();
    let (empty, rig) = (studio.picture("children-empty"), studio.add_rig(&two_part_rig(|_| String::new())));
    let mut character = studio.spawn(Character(rig.clone()));
    let whole = studio.picture("children-whole");
    let changes: [&dyn Fn(&mut EntityWorldMut) -> Entity; 5] = [
        &|entity| entity.despawn_children().id(),
        &|entity| entity.detach_all_children().id(),
        &|entity| entity.insert(Character(rig.clone())).id(),
        &|entity| entity.insert_recursive::<Children>(Disabled).remove_recursive::<Children, Disabled>().id(),
        &|entity| entity.clone_and_spawn_with_opt_out(|cloner| _ = cloner.linked_cloning(true)),
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let changed = change(&mut studio.entity(character));
        if changed != character {
            studio.entity(std::mem::replace(&mut character, changed)).despawn();
        }
        studio.next_frame(&format!("children-{number}")).assert_matches(&whole, &empty);
        // The floor is the third.
        assert_eq!(studio.world_mut().query::<&Mesh3d>().iter(studio.world()).count(), 3, "{number}");
        assert_eq!(studio.get::<VisibilityClass>(character).len(), 1, "{number}");
    }
}
