//! What the targets share.

use xenos_emu_gpu::decoder::{Decoder, Stop};
use xenos_emu_gpu::memory::GuestMemory;
use xenos_emu_gpu::record::Batch;
use xenos_emu_gpu::state::GpuState;
use xenos_emu_gpu::store::StorePort;
use xenos_emu_gpu::warnings::Warnings;

/// A buffer that calls itself runs for millions of words, which would take up the fuzzer's time.
const MAX_STOPS: usize = 64;

/// The whole words of `bytes`, in the host's order.
pub fn words(bytes: &[u8]) -> Vec<u32> {
    bytes.as_chunks().0.iter().map(|&word| u32::from_ne_bytes(word)).collect()
}

/// A decoder over fresh memory, and a recorder that draws nothing.
pub struct Rig {
    pub decoder: Decoder,
    pub port: StorePort,
    pub state: GpuState,
}

impl Default for Rig {
    fn default() -> Self {
        let port = StorePort::new(GuestMemory::allocate().expect("address space"));
        let decoder = Decoder::new(port.clone(), Warnings::default());
        Self { decoder, port, state: GpuState::new() }
    }
}

impl Rig {
    /// Calls `decode` until it runs out of packets, and abandons its waits.
    pub fn run(&mut self, mut decode: impl FnMut(&mut Decoder) -> Stop) {
        let mut batch = Batch::default();
        for _ in 0..MAX_STOPS {
            let stop = decode(&mut self.decoder);
            self.decoder.take_batch(&mut batch);
            self.port.commit_all(&batch);
            batch.records().iter().for_each(|record| self.state.apply_record(&batch, record));
            match stop {
                Stop::Starved => return,
                Stop::BatchReady => {}
                Stop::WaitingForMemory | Stop::WaitingForRegister => self.decoder.abandon_wait(),
            }
        }
    }
}
