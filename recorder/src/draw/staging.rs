//! Indices that the CPU has rewritten. Those of a guest's buffer are kept until it changes.

use std::convert::Infallible;
use std::hash::Hash;

use ahash::AHashMap;
use xenos_submitter::{Buffer, Memory, Ring, vk};

use crate::Result;
use crate::gpu::Gpu;
use crate::memo::MemoKind;

/// A quarter of it holds the most that one draw stages: 65,535 indices of a fan, as a list.
const RING_BYTES: u64 = 4 << 20;
/// The cache starts afresh at either of these.
const MAX_LISTS: usize = 1 << 14;
const MAX_INDICES: usize = 8 << 20;

#[derive(Default)]
struct List<V> {
    indices: Vec<u32>,
    /// The stamp of the memory that they came from, and what the rewriting said of them.
    source: Option<(u64, V)>,
    /// Their address in the ring, and its age then.
    copy: Option<(u32, u64)>,
}

/// `K` names the source of a list and how it is rewritten, and `V` describes the result.
pub(super) struct IndexStaging<K, V> {
    ring: Ring,
    /// The first is for indices that are not kept.
    lists: Vec<List<V>>,
    places: AHashMap<K, usize>,
    capacity: usize,
    current: usize,
}

impl<K: Hash + Eq, V: Copy + Default + PartialEq> IndexStaging<K, V> {
    pub fn new(gpu: &Gpu) -> Result<Self> {
        let usage = vk::BufferUsageFlags::INDEX_BUFFER | vk::BufferUsageFlags::STORAGE_BUFFER;
        let ring = Ring::new(&gpu.device, "indices", RING_BYTES, usage, Memory::Upload)?;
        let (lists, places) = (vec![List::default()], AHashMap::new());
        Ok(Self { ring, lists, places, capacity: 0, current: 0 })
    }

    pub fn buffer(&self) -> &Buffer {
        self.ring.buffer()
    }

    /// The indices of the draw in hand.
    pub fn indices(&self) -> &[u32] {
        &self.lists[self.current].indices
    }

    /// Gives the draw in hand a list for `rewrite` to fill.
    pub fn stage(&mut self, rewrite: impl FnOnce(&mut Vec<u32>) -> V) -> V {
        (self.current, self.lists[0].copy) = (0, None);
        rewrite(&mut self.lists[0].indices)
    }

    /// The same, unless `key` has been rewritten since its memory got `stamp`.
    pub fn stage_once(
        &mut self,
        gpu: &mut Gpu,
        key: K,
        stamp: u64,
        rewrite: impl FnOnce(&mut Vec<u32>) -> V,
    ) -> V {
        if self.lists.len() > MAX_LISTS || self.capacity > MAX_INDICES {
            self.lists.truncate(1);
            (self.places, self.capacity) = Default::default();
        }
        self.current = *self.places.entry(key).or_insert_with(|| {
            self.lists.push(List::default());
            self.lists.len() - 1
        });
        let [scratch, list] =
            self.lists.get_disjoint_mut([0, self.current]).expect("the first list has no key");
        let holds = list.source.is_some_and(|source| source.0 == stamp);
        let Ok(()) = MemoKind::IndexScan.refresh(gpu, holds, |_| {
            let source = Some((stamp, rewrite(&mut scratch.indices)));
            let differs = source != list.source || scratch.indices != list.indices;
            self.capacity -= list.indices.capacity();
            list.indices.clone_from(&scratch.indices);
            self.capacity += list.indices.capacity();
            (list.source, list.copy) = (source, None);
            Ok::<_, Infallible>(differs)
        });
        list.source.unwrap_or_default().1
    }

    /// The address of the draw's indices in [`buffer`](Self::buffer). It may end the open rendering.
    pub fn place(&mut self, gpu: &mut Gpu) -> Result<u32> {
        let list = &mut self.lists[self.current];
        let size = size_of_val(&list.indices[..]) as u64;
        if let Some((address, age)) = list.copy
            && self.ring.read_again(address.into(), size, age)
        {
            return Ok(address);
        }
        let address = self.ring.push(&mut gpu.encoder, bytemuck::cast_slice(&list.indices), 4)?;
        list.copy = Some((address as u32, self.ring.age()));
        Ok(address as u32)
    }
}
