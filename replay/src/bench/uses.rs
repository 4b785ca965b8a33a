//! The guest memory that packets, draws and resolves use.

use std::collections::HashMap;
use std::convert::Infallible;

use xenos_emu_gpu::decoder::Decoder;
use xenos_emu_gpu::memory::{GuestMemory, GuestRange};
use xenos_emu_gpu::pm4::Header;
use xenos_emu_gpu::record::{Batch, Draw, Event, Indices, Record};
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::texture::{TextureFetch, TextureLayout};
use xenos_emu_gpu::trace::Consumer;
use xenos_emu_gpu::warnings::Warnings;
use xenos_recorder::inspect::ResolveDraw;
use xenos_shader_xlate::Shader;

const COUNTER_BYTES: u64 = 32;

/// Follows a decoder's batches, and keeps its memory.
pub struct MemoryUses {
    port: StorePort,
    state: GpuState,
    shaders: HashMap<(usize, u64), Option<Shader>>,
    loaded: [u64; 2],
}

impl MemoryUses {
    pub fn new(port: StorePort) -> Self {
        Self { port, state: GpuState::new(), shaders: HashMap::new(), loaded: [0; 2] }
    }

    pub fn memory(&self) -> &GuestMemory {
        self.port.memory()
    }

    /// What packets read themselves is known only if the decoder keeps a journal.
    pub fn follow(&mut self, batch: &Batch, mut each: impl FnMut(GuestRange)) {
        for entry in batch.journal() {
            match entry.event {
                Event::Read { address, bytes } => {
                    each(GuestRange::clamped(address, batch.bytes(bytes).len() as u64))
                }
                Event::Packet { words, .. } => each(called_buffer(batch.bytes(words))),
                Event::State { .. } => {}
            }
        }
        for record in batch.records() {
            self.state.apply_record(batch, record);
            let registers = &self.state.registers;
            match record {
                Record::Draw(draw) => self.draw(draw, &mut each),
                Record::Resolve(draw) => {
                    let shader = self.shaders.get(&(0, self.loaded[0])).and_then(Option::as_ref);
                    let draw =
                        ResolveDraw { draw, batch, registers, memory: self.memory(), shader };
                    draw.vertex_ranges().for_each(&mut each);
                    for copy in draw.resolves(&Warnings::default()).filter_map(|it| it.copy) {
                        each(copy.destination.range);
                    }
                }
                Record::LoadShader(load) => {
                    self.loaded[load.stage as usize] = load.hash;
                    let parse = || Shader::parse(load.stage, &batch.microcode(load)).ok();
                    self.shaders.entry((load.stage as usize, load.hash)).or_insert_with(parse);
                }
                Record::Store(store) => {
                    self.port.commit(store, batch.bytes(store.bytes));
                    each(store.range);
                }
                Record::SampleCount { address } => {
                    each(GuestRange::clamped(*address, COUNTER_BYTES))
                }
                Record::Swap(_) => self.texture(0, &mut each),
                _ => {}
            }
        }
    }

    fn draw(&self, draw: &Draw, each: &mut impl FnMut(GuestRange)) {
        let (registers, count) = (&self.state.registers, draw.initiator.num_indices());
        if let Indices::Guest { address, .. } = draw.indices {
            each(GuestRange::clamped(
                address,
                (count * draw.initiator.index_size().bytes()).into(),
            ));
        }
        let counted = (draw.indices == Indices::Auto)
            .then(|| registers.vertex_indices(0..=count.saturating_sub(1)));
        let loaded = self.loaded.into_iter().enumerate();
        for shader in loaded.filter_map(|key| self.shaders.get(&key)?.as_ref()) {
            for &slot in shader.vertex_slots() {
                let buffer = registers.vertex_fetch(slot.into()).range();
                each(
                    counted
                        .as_ref()
                        .map_or(buffer, |it| shader.footprint().read_range(slot, buffer, it)),
                );
            }
            shader.textures().iter().for_each(|binding| self.texture(binding.constant(), each));
            shader.export_ranges(registers).for_each(&mut *each);
        }
    }

    fn texture(&self, constant: u32, each: &mut impl FnMut(GuestRange)) {
        let fetch = TextureFetch::from_words(self.state.registers.texture_fetch_words(constant));
        let layout = TextureLayout::of(&fetch).ok().filter(|_| fetch.is_texture());
        layout.iter().flat_map(|layout| &layout.levels).for_each(|level| each(level.range()));
    }
}

fn called_buffer(packet: &[u8]) -> GuestRange {
    match *packet.as_chunks().0 {
        [header, address, words, ..] if Header(u32::from_be_bytes(header)).is_indirect_buffer() => {
            GuestRange::clamped(
                u32::from_be_bytes(address),
                4 * u64::from(u32::from_be_bytes(words) & 0xF_FFFF),
            )
        }
        _ => GuestRange::EMPTY,
    }
}

impl Consumer for MemoryUses {
    type Error = Infallible;

    fn take(&mut self, decoder: &mut Decoder) -> Result<(), Infallible> {
        let mut batch = Batch::default();
        decoder.take_batch(&mut batch);
        self.follow(&batch, drop);
        Ok(())
    }
}
