//! Finds neighbours on the ground.

use glam::Vec2;

use super::Stage;

const SIDE: usize = 256;
const NONE: u32 = u32::MAX;

/// Square cells that wrap round, each with a linked list of rows.
pub struct Grid {
    cell: f32,
    heads: Vec<u32>,
    next: Vec<u32>,
    pub positions: Vec<Vec2>,
}

impl Grid {
    pub fn new(cell: f32) -> Self {
        Self { cell, heads: vec![NONE; SIDE * SIDE], next: Vec::new(), positions: Vec::new() }
    }

    fn index(&self, point: Vec2, [x, y]: [i32; 2]) -> usize {
        let cell = (point / self.cell).floor().as_ivec2();
        (cell.x + x).rem_euclid(SIDE as i32) as usize * SIDE + (cell.y + y).rem_euclid(SIDE as i32) as usize
    }

    pub fn fill(&mut self, stage: &Stage) {
        self.heads.fill(NONE);
        self.next.clear();
        self.positions.clear();
        for row in 0..stage.characters.len() {
            let cell = self.index(stage.position(row), [0, 0]);
            self.positions.push(stage.position(row));
            self.next.push(std::mem::replace(&mut self.heads[cell], row as u32));
        }
    }

    /// The others within a cell's length of a row, each with the way to it.
    pub fn near(&self, row: usize) -> impl Iterator<Item = (usize, Vec2)> {
        let (here, listed) = (self.positions[row], |other: u32| (other != NONE).then_some(other as usize));
        let cells = (0..9).map(move |cell| self.heads[self.index(here, [cell % 3 - 1, cell / 3 - 1])]);
        let rows = cells.flat_map(move |head| {
            std::iter::successors(listed(head), move |&other| listed(self.next[other]))
        });
        rows.map(move |other| (other, self.positions[other] - here))
            .filter(move |(other, way)| *other != row && way.length() < self.cell)
    }
}
