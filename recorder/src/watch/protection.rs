//! Which pages of one guest's views are write-protected.

use std::sync::Arc;

use xenos_emu_gpu::memory::{GuestRange, MEMORY_SIZE, PAGE_COUNT, PAGE_SIZE};

use super::{MemoryView, os};
use crate::memory::{BitSet, Invalidations};
use crate::{Error, Result};

const LARGEST_PAGE: u32 = 1 << 20;

pub(super) struct Protection {
    views: Vec<MemoryView>,
    /// The bytes that are protected together.
    unit: u32,
    armed: BitSet,
    /// What system calls are writing.
    pinned: Vec<GuestRange>,
    invalidations: Arc<Invalidations>,
}

impl Protection {
    pub fn new(
        views: &[MemoryView],
        page_size: Option<u32>,
        invalidations: Arc<Invalidations>,
    ) -> Result<Self> {
        let system = os::page_size();
        let unit = page_size.unwrap_or(system);
        if !unit.is_power_of_two() || !(system.max(PAGE_SIZE)..=LARGEST_PAGE).contains(&unit) {
            return Err(Error::input(format!(
                "a write watch's page size is a power of two from {system} to {LARGEST_PAGE}, not {unit}"
            )));
        }
        if views.is_empty() {
            return Err(Error::input("a write watch needs at least one view of guest memory"));
        }
        for (n, &MemoryView { address, physical }) in views.iter().enumerate() {
            if physical.is_empty() || physical.end > MEMORY_SIZE {
                return Err(Error::input(format!("view {n} is empty, or leaves physical memory")));
            }
            if !(address as u32 | physical.start | physical.end).is_multiple_of(system) {
                return Err(Error::input(format!("view {n} is not whole pages of {system} bytes")));
            }
        }
        let armed = BitSet::new(PAGE_COUNT);
        Ok(Self { views: views.to_vec(), unit, armed, pinned: Vec::new(), invalidations })
    }

    pub fn reports_to(&self, invalidations: &Arc<Invalidations>) -> bool {
        Arc::ptr_eq(&self.invalidations, invalidations)
    }

    pub fn shares_views_with(&self, other: &Self) -> bool {
        let starts_in =
            |a: &Self, b: &Self| a.views.iter().any(|it| b.physical_address(it.address).is_some());
        starts_in(self, other) || starts_in(other, self)
    }

    pub fn physical_address(&self, address: usize) -> Option<u32> {
        self.views.iter().find_map(|view| view.physical_address(address))
    }

    fn whole_units(&self, range: GuestRange) -> GuestRange {
        let end = if range.is_empty() { 0 } else { range.end.next_multiple_of(self.unit) };
        GuestRange { start: end.min(range.start / self.unit * self.unit), end }
    }

    /// Tells whether every view obeyed.
    fn protect(&self, range: GuestRange, is_writable: bool) -> bool {
        let mut has_obeyed = true;
        for view in self.views.iter().filter(|view| view.physical.overlaps(range)) {
            let bytes = view.physical.intersection(range).offsets_in(view.physical);
            // SAFETY: these are whole pages of a view, which `WriteWatch::start` was promised.
            has_obeyed &=
                unsafe { os::protect(view.address + bytes.start, bytes.len(), is_writable) };
        }
        has_obeyed
    }

    pub fn arm(&mut self, range: GuestRange) {
        let mut pages = self.whole_units(range).pages();
        while let Some(run) = self.armed.next_run(&mut pages, false) {
            self.arm_unless_pinned(GuestRange::of_pages(run));
        }
    }

    /// What stays writable is reported at once, and so copied again for each draw.
    fn arm_unless_pinned(&mut self, mut range: GuestRange) {
        while !range.is_empty() {
            let pins = self.pinned.iter().map(|&pin| self.whole_units(pin).intersection(range));
            let pin = pins.filter(|pin| !pin.is_empty()).min_by_key(|pin| pin.start);
            let pin = pin.unwrap_or(GuestRange { start: range.end, ..range });
            let free = GuestRange { end: pin.start, ..range };
            self.armed.insert(free.pages());
            if !self.protect(free, false) {
                self.invalidations.add_unwatched(free);
                self.lift(free);
            }
            if !pin.is_empty() {
                self.invalidations.add_unwatched(pin);
            }
            range.start = pin.end;
        }
    }

    /// The caller has reported `range`.
    fn lift(&mut self, range: GuestRange) {
        let mut pages = range.pages();
        while let Some(run) = self.armed.next_run(&mut pages, true) {
            self.armed.remove(run.clone());
            if !self.protect(GuestRange::of_pages(run), true) {
                // The system limits the runs of protection in a process. This joins ours into one.
                self.invalidations.add_unwatched(GuestRange::ALL);
                self.armed.remove(0..PAGE_COUNT);
                self.protect(GuestRange::ALL, true);
            }
        }
    }

    /// Tells whether the page was protected.
    pub fn lift_for_fault(&mut self, address: u32) -> bool {
        let is_armed = self.armed.contains(address / PAGE_SIZE);
        if is_armed {
            let window = self.whole_units(self.invalidations.writable_around(address));
            self.invalidations.add(window);
            self.lift(window);
        }
        is_armed
    }

    pub fn pin(&mut self, range: GuestRange) {
        self.pinned.push(range);
        self.invalidations.add_unwatched(self.whole_units(range));
        self.lift(self.whole_units(range));
    }

    pub fn unpin(&mut self, range: GuestRange) -> bool {
        let place = self.pinned.iter().position(|&pin| pin == range);
        place.map(|place| self.pinned.swap_remove(place)).is_some()
    }

    /// Makes everything writable, and returns the views.
    pub fn end(mut self) -> Vec<MemoryView> {
        self.lift(GuestRange::ALL);
        self.views
    }
}
