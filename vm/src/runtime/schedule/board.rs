//! The virtual threads `T` that can run, and the stacks `S` that they take turns on.
//!
//! A thread is given a stack at its first turn and keeps to it. It shares one only when there are more threads
//! than stacks.

use std::collections::VecDeque;
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StackId(pub u16);

/// The right to run a thread, and to use its stack.
pub(crate) struct Turn<T, S> {
    pub thread: T,
    pub id: StackId,
    pub stack: Arc<S>,
}

/// How a turn came to its end.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TurnEnding {
    /// Whoever wakes it makes it ready.
    Asleep,
    Ready,
    Finished,
}

struct Tenancy<T, S> {
    stack: Arc<S>,
    tenants: usize,
    user: Option<T>,
    /// The user's turn began before the last look.
    is_turn_old: bool,
    /// Tenants whose turn came while the stack was in use.
    held_up: VecDeque<T>,
}

pub(super) struct Board<T, S> {
    ready: VecDeque<(T, Option<StackId>)>,
    tenancies: Vec<Tenancy<T, S>>,
    /// Stacks without tenants.
    vacant: Vec<StackId>,
    last_shared: usize,
    /// Turns that are under way.
    pub turns: usize,
}

impl<T: Clone, S> Board<T, S> {
    pub(super) fn new() -> Self {
        Board { ready: VecDeque::new(), tenancies: Vec::new(), vacant: Vec::new(), last_shared: 0, turns: 0 }
    }

    pub(super) fn add_stack(&mut self, stack: S) {
        self.vacant.push(StackId(self.tenancies.len() as u16));
        let (stack, held_up) = (Arc::new(stack), VecDeque::new());
        self.tenancies.push(Tenancy { stack, tenants: 0, user: None, is_turn_old: false, held_up });
    }

    pub(super) fn make_ready(&mut self, thread: T, stack: Option<StackId>) {
        self.ready.push_back((thread, stack));
    }

    pub(super) fn has_ready(&self) -> bool {
        !self.ready.is_empty()
    }

    /// There must be a stack already. `new_stack` may decline.
    pub(super) fn begin_turn(&mut self, mut new_stack: impl FnMut(usize) -> Option<S>) -> Option<Turn<T, S>> {
        loop {
            let (thread, id) = self.ready.pop_front()?;
            if self.ready.len() < self.ready.capacity() / 8 && self.ready.capacity() > 1024 {
                self.ready.shrink_to(self.ready.capacity() / 4);
            }
            let id = id.unwrap_or_else(|| self.let_stack(&mut new_stack));
            let tenancy = &mut self.tenancies[usize::from(id.0)];
            if tenancy.user.is_none() {
                (tenancy.user, tenancy.is_turn_old) = (Some(thread.clone()), false);
                self.turns += 1;
                return Some(Turn { thread, id, stack: tenancy.stack.clone() });
            }
            tenancy.held_up.push_back(thread);
        }
    }

    fn let_stack(&mut self, new_stack: impl FnOnce(usize) -> Option<S>) -> StackId {
        let count = self.tenancies.len();
        if self.vacant.is_empty()
            && let Some(stack) = new_stack(count)
        {
            self.add_stack(stack);
        }
        let id = self.vacant.pop().unwrap_or_else(|| {
            let mut in_turn = (1..=count).map(|step| (self.last_shared + step) % count);
            self.last_shared = in_turn.find(|&index| self.tenancies[index].user.is_none()).unwrap_or(0);
            StackId(self.last_shared as u16)
        });
        self.tenancies[usize::from(id.0)].tenants += 1;
        id
    }

    pub(super) fn end_turn(&mut self, Turn { thread, id, .. }: Turn<T, S>, ending: TurnEnding) {
        let tenancy = &mut self.tenancies[usize::from(id.0)];
        tenancy.user = None;
        tenancy.tenants -= usize::from(ending == TurnEnding::Finished);
        self.turns -= 1;
        if tenancy.tenants == 0 {
            self.vacant.push(id);
        }
        if let Some(next) = tenancy.held_up.pop_front() {
            self.ready.push_front((next, Some(id)));
        }
        if ending == TurnEnding::Ready {
            self.make_ready(thread, Some(id));
        }
    }

    /// Shows each thread whose turn has lasted since the last look, and whether it holds up another tenant.
    pub(super) fn look_for_long_turns(&mut self, mut found: impl FnMut(&T, bool)) {
        for tenancy in &mut self.tenancies {
            if let Some(user) = &tenancy.user
                && std::mem::replace(&mut tenancy.is_turn_old, true)
            {
                found(user, !tenancy.held_up.is_empty());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Threads start, pause, wake and end at random, on three carriers and four stacks.
    #[test]
    fn a_stack_has_one_user_and_every_thread_finishes_on_its_own() {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let mut board = Board::<usize, ()>::new();
            board.add_stack(());
            let (mut homes, mut finished) = (Vec::new(), 0);
            let (mut running, mut asleep) = (Vec::<Turn<usize, ()>>::new(), Vec::new());
            for _ in 0..20_000 {
                match random.u8(..4) {
                    0 if homes.len() < 40 => {
                        board.make_ready(homes.len(), None);
                        homes.push(None);
                    }
                    1 if running.len() < 3 => {
                        let Some(turn) = board.begin_turn(|count| (count < 4).then_some(())) else {
                            continue;
                        };
                        assert!(running.iter().all(|other| other.id != turn.id), "seed {seed}");
                        assert_eq!(*homes[turn.thread].get_or_insert(turn.id), turn.id, "seed {seed}");
                        running.push(turn);
                    }
                    2 if !running.is_empty() => {
                        let turn = running.swap_remove(random.usize(..running.len()));
                        let ending =
                            [TurnEnding::Asleep, TurnEnding::Ready, TurnEnding::Finished][random.usize(..3)];
                        asleep.extend((ending == TurnEnding::Asleep).then_some((turn.thread, turn.id)));
                        finished += usize::from(ending == TurnEnding::Finished);
                        board.end_turn(turn, ending);
                    }
                    3 if !asleep.is_empty() => {
                        let (thread, id) = asleep.swap_remove(random.usize(..asleep.len()));
                        board.make_ready(thread, Some(id));
                    }
                    _ => {}
                }
            }
            assert_eq!(
                (finished, board.turns, board.vacant.len()),
                (40, 0, board.tenancies.len()),
                "seed {seed}"
            );
        }
    }
}
