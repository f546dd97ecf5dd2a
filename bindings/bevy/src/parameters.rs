//! Writes the app's own components into characters' parameters.

use std::any::TypeId;

use bevy::ecs::entity::EntityHashMap;
use bevy::ecs::system::ScheduleSystem;
use bevy::prelude::*;
use throng::{Parameter, ParameterValue, Trigger};

use crate::crowds::{CrowdRig, Simulation};
use crate::members::CrowdMember;
use crate::schedule::{ThrongSchedule, ThrongSystems};

/// Methods on `App` that bind components to the parameters of rigs. Call them after adding
/// [`ThrongPlugin`](crate::ThrongPlugin).
///
/// ```
/// # use bevy::prelude::*;
/// use bevy_throng::ThrongAppExt;
///
/// #[derive(Component)]
/// struct Velocity(Vec3);
///
/// #[derive(Component)]
/// #[component(storage = "SparseSet")]
/// struct Jump;
///
/// # let mut app = App::new();
/// # app.add_plugins((MinimalPlugins, AssetPlugin::default(), bevy_throng::ThrongPlugin::default()));
/// app.add_parameter("speed", |velocity: &Velocity| velocity.0.length()).add_trigger::<Jump>("jump");
/// ```
pub trait ThrongAppExt {
    /// Writes the parameter `key` of a character whenever its component `C` is added or changed. A new character starts
    /// at the value, with no smoothing. The value is an `f32`, `[f32; 2]`, `[f32; 3]`, `i32`, `bool` or
    /// [`Custom`](throng::Custom).
    ///
    /// A rig that lacks the key, or refuses a value, is named once in the log.
    fn add_parameter<C: Component, T: ParameterValue + 'static>(
        &mut self,
        key: &str,
        value: impl Fn(&C) -> T + Send + Sync + 'static,
    ) -> &mut Self;

    /// Fires the trigger `key` of a character that is given the component `C`, and then removes the component. One with
    /// `SparseSet` storage is the cheapest to add and remove.
    fn add_trigger<C: Component>(&mut self, key: &str) -> &mut Self;
}

/// It counts as changed when a parameter that may choose meshes was written.
#[derive(Component)]
pub(crate) struct ParameterWrites {
    /// The first values skip their smoothing. An adopted character is left as far as it had got.
    pub snaps: bool,
}

type Simulations<'w, 's> = Query<'w, 's, (&'static CrowdRig, &'static mut Simulation)>;
type ToWrite<'w, 's, C> = Query<
    'w,
    's,
    (&'static C, Ref<'static, CrowdMember>, &'static mut ParameterWrites),
    Or<(Changed<C>, Added<CrowdMember>)>,
>;

impl ThrongAppExt for App {
    fn add_parameter<C: Component, T: ParameterValue + 'static>(
        &mut self,
        key: &str,
        value: impl Fn(&C) -> T + Send + Sync + 'static,
    ) -> &mut Self {
        let mut binding = Binding::new::<C>(key);
        let may_choose_meshes = [TypeId::of::<i32>(), TypeId::of::<bool>()].contains(&TypeId::of::<T>());
        add_input(self, move |mut characters: ToWrite<C>, mut crowds: Simulations| {
            binding.forget_ended(&crowds);
            for (component, member, mut writes) in &mut characters {
                binding.write(&mut crowds, &member, value(component), member.is_added() && writes.snaps);
                if may_choose_meshes {
                    writes.set_changed();
                }
            }
        })
    }

    fn add_trigger<C: Component>(&mut self, key: &str) -> &mut Self {
        let mut binding = Binding::new::<C>(key);
        add_input(
            self,
            move |fired: Query<(Entity, &CrowdMember), With<C>>,
                  mut crowds: Simulations,
                  mut commands: Commands| {
                binding.forget_ended(&crowds);
                for (entity, member) in &fired {
                    binding.write(&mut crowds, member, Trigger(true), false);
                    commands.entity(entity).try_remove::<C>();
                }
            },
        )
    }
}

fn add_input<M>(app: &mut App, system: impl IntoScheduleConfigs<ScheduleSystem, M>) -> &mut App {
    let schedule =
        app.world().get_resource::<ThrongSchedule>().expect("add ThrongPlugin before binding parameters").0;
    app.add_systems(schedule, system.in_set(ThrongSystems::Input).ambiguous_with(ThrongSystems::Input))
}

/// A key, and what it stands for in each crowd that it has been used on.
struct Binding<T> {
    key: String,
    component: &'static str,
    resolved: EntityHashMap<Resolved<T>>,
}

struct Resolved<T> {
    parameter: Option<Parameter<T>>,
    has_refused: bool,
}

impl<T: ParameterValue> Binding<T> {
    fn new<C>(key: &str) -> Self {
        Self { key: key.to_owned(), component: std::any::type_name::<C>(), resolved: EntityHashMap::new() }
    }

    fn forget_ended(&mut self, crowds: &Simulations) {
        self.resolved.retain(|&crowd, _| crowds.contains(crowd));
    }

    fn write(&mut self, crowds: &mut Simulations, member: &CrowdMember, value: T, snaps: bool) {
        let Ok((rig, mut simulation)) = crowds.get_mut(member.crowd) else { return };
        let Self { key, component, resolved } = self;
        let resolved = resolved.entry(member.crowd).or_insert_with(|| {
            let parameter = simulation.parameter(key);
            match &parameter {
                Ok(_) => warn_if_unused(rig, key, component),
                Err(error) => error!("{}: {component} cannot be written: {error}", rig.name),
            }
            Resolved { parameter: parameter.ok(), has_refused: false }
        });
        let Some(parameter) = resolved.parameter else { return };
        let written = match snaps {
            true => simulation.snap(member.character(), parameter, value),
            false => simulation.set(member.character(), parameter, value),
        };
        if let Err(error) = written
            && !std::mem::replace(&mut resolved.has_refused, true)
        {
            error!("{}: {component} cannot be written: {error}", rig.name);
        }
    }
}

/// A crowd takes any key, so a slip would otherwise pass in silence.
fn warn_if_unused(rig: &CrowdRig, key: &str, component: &str) {
    let keys: Vec<&str> = rig.rig.parameters().map(|parameter| parameter.key.as_str()).collect();
    if !keys.contains(&key) {
        warn!("{}: it has no parameter {key:?}, so {component} moves nothing; it has {keys:?}", rig.name);
    }
}
