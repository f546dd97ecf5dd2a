//! Compiles a machine that is beneath a mixer.

use super::compiler::{Compiler, Scope, Work};
use super::subtree::{Context, Subtree, as_no_change, neutral_clip};
use crate::base::error::{Error, Result, ensure, error};
use crate::base::limits;
use crate::base::tag::Tag;
use crate::def::Node;
use crate::graph::outline::{NodeId, View};
use crate::graph::schema::Field;
use crate::graph::sync::Role;
use crate::graph::tables::{Cost, Foresight, Nest, Pose};
use crate::graph::timers::{NodeTimers, Timer};

impl Compiler<'_> {
    pub(super) fn nest(&mut self, node: &Node, context: &Context) -> Result<Subtree> {
        let (holder, most) = (context.scope, limits::MACHINE_DEPTH);
        ensure!(holder.nest_depth < most, Limit, "machines beneath mixers are nested over {most} deep");
        let advice = "give the timeline to the nodes of its states";
        ensure!(!context.is_beneath_timeline, Invalid, "a timeline cannot wind a machine back; {advice}");
        // The states of a second machine need other names than those of the first.
        let number = self.work.state.nests.len() + 1;
        let path = if number == 1 { holder.path.to_owned() } else { holder.path_of(&format!("#{number}")) };
        let (parent, place, nest_depth) = (context.parent, context.place, holder.nest_depth + 1);
        let scope = Scope { path: &path, parent, place, mask: None, nest_depth, ..*holder };

        let (index, id) = (self.nests.len(), NodeId::new(self.graph.outline.len(), Tag::ANY));
        self.nests.push(None);
        let outer = std::mem::replace(&mut self.work, Work { nest: Some(index), ..Work::default() });
        let mut instance = self.instance(node, &scope).map_err(|error| relative(error, place))?;
        let Work { kinds, most_cost, triggers, .. } = std::mem::replace(&mut self.work, outer);
        let is_delta = self.settle_states(&kinds)?;
        self.share_triggers(triggers)?;

        let (clock, state, reports_time) = (self.clock(), self.work.state_index, !context.is_beneath_sync);
        let timer = self.timer(Timer::Machine { clock });
        let info = &mut self.graph.outline[id.index()];
        (info.states, info.view) = (state..state + 1, View::Timer(NodeTimers::both(timer)));
        if let Some(sync) = context.sync {
            self.drafts[sync.draft].add_member(Role::Machine(clock), &[], false);
        }
        let clips = self.played[instance.states.clone()]
            .iter()
            .flatten()
            .map(|clip| &self.library.clips[clip.index()]);
        instance.travels = clips.clone().any(|clip| clip.root.is_some());
        let has_regions = clips.clone().any(|clip| !clip.regions().is_empty());
        if reports_time {
            let clips: Vec<_> = kinds.iter().flat_map(|&(inner, _)| self.played[inner].clone()).collect();
            self.played[state].extend(clips);
        }
        if reports_time || context.presence.is_some() {
            self.work.state.foresight = Foresight::OneStep;
        }
        let (slots, links, presence) = (instance.most_slots, context.links.to_vec(), context.presence);
        self.graph.nest_inputs |= instance.inputs;
        self.nests[index] = Some(Nest {
            instance,
            node: id.index(),
            clock,
            links,
            presence,
            reports_time,
            has_regions,
            groups: Vec::new(),
        });
        self.work.state.nests.push(index);
        Ok(Subtree {
            pose: Pose::Machine { clock, neutral: presence.is_none().then(|| neutral_clip(Some(is_delta))) },
            timers: NodeTimers::both(if reports_time { timer } else { Timer::STILL }),
            cost: Cost { tasks: slots * most_cost.tasks, poses: slots * most_cost.poses },
            is_delta: Some(is_delta),
            id,
            members: None,
        })
    }

    /// Makes the states that can be either deltas or whole poses what the others are. Returns whether that is deltas.
    fn settle_states(&mut self, kinds: &[(usize, Option<bool>)]) -> Result<bool> {
        let is_delta = kinds.iter().find_map(|kind| kind.1);
        let is_delta =
            is_delta.ok_or_else(|| error!(Invalid, "a machine beneath a mixer needs a clip to play"))?;
        for &(state, own) in kinds {
            let state = &mut self.graph.states[state];
            let fits = own.is_none_or(|own| own == is_delta);
            ensure!(
                fits,
                Invalid,
                "state {:?} and those before it mix additive poses with whole ones",
                state.name
            );
            state.pose.iter_mut().filter(|_| is_delta && own.is_none()).for_each(as_no_change);
        }
        Ok(is_delta)
    }

    /// Takes in the triggers that one more machine of the current state reads.
    fn share_triggers(&mut self, triggers: Vec<Field>) -> Result<()> {
        let Work { state, triggers: all, nest_triggers, .. } = &mut self.work;
        for trigger in triggers {
            let shared = nest_triggers.contains(&trigger).then_some(&mut state.shared_triggers);
            for list in shared.into_iter().chain([&mut *nest_triggers, &mut *all]) {
                if !list.contains(&trigger) {
                    list.push(trigger);
                }
            }
        }
        let most = limits::SHARED_TRIGGERS;
        ensure!(
            state.shared_triggers.len() <= most,
            Limit,
            "the machines beneath one state's mixers may share {most} triggers"
        );
        Ok(())
    }
}

/// A machine's errors have their whole place, but a tree's get theirs on the way up.
fn relative(error: Error, place: &str) -> Error {
    let within = error.place().strip_prefix(place).unwrap_or_default().trim_start_matches('.').to_owned();
    error.with_place(within)
}
