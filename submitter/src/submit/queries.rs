//! The queries of one submission.

use std::ops::Range;
use std::sync::Arc;

use ash::vk::{self, QueryPipelineStatisticFlags as Statistic};

use crate::device::Owned;
use crate::{Buffer, Device, Fault, Memory, PipelineStatistics, QueryResult, Result};

const POOL_SIZE: u32 = 256;

/// Queries, and the mapped memory that the submission copies their results to. Asking the driver
/// for them instead makes lavapipe wait for every later submission too.
struct Pool {
    pool: Owned<vk::QueryPool>,
    size: u32,
    results: Buffer,
}

impl Pool {
    fn new(device: &Arc<Device>, kind: vk::QueryType, size: u32) -> Result<Self> {
        let mut info = vk::QueryPoolCreateInfo::default().query_type(kind).query_count(size);
        if kind == vk::QueryType::PIPELINE_STATISTICS {
            info.pipeline_statistics = Statistic::INPUT_ASSEMBLY_PRIMITIVES
                | Statistic::VERTEX_SHADER_INVOCATIONS
                | Statistic::FRAGMENT_SHADER_INVOCATIONS
                | Statistic::COMPUTE_SHADER_INVOCATIONS;
        }
        let pool = Owned::create(device, Fault::QueryMemory, "creating a query pool", |raw| {
            // SAFETY: callers ask only for the kinds that are enabled.
            unsafe { raw.create_query_pool(&info, None) }
        })?;
        let words = size * info.pipeline_statistics.as_raw().count_ones().max(1);
        let (bytes, usage) = (u64::from(words) * 8, vk::BufferUsageFlags::empty());
        let results = Buffer::new(device, "query results", bytes, usage, Memory::Cached)?;
        // So that a driver which executes nothing counts nothing.
        // SAFETY: the buffer is mapped, and nothing else has it yet.
        unsafe { results.whole().mapping().as_mut().fill(0) };
        Ok(Self { pool, size, results })
    }

    /// Copies the results of `queries`, which have ended.
    fn copy(&self, commands: vk::CommandBuffer, queries: Range<u32>) {
        let (device, stride) = (self.pool.device.raw(), self.results.size() / u64::from(self.size));
        let flags = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        // SAFETY: the buffer is recording outside a rendering, and the results have room.
        unsafe {
            device.cmd_copy_query_pool_results(
                commands,
                self.pool.raw,
                queries.start,
                queries.end - queries.start,
                self.results.raw(),
                u64::from(queries.start) * stride,
                stride,
                flags,
            )
        };
    }

    /// One word of the results, once the submission is complete.
    fn word(&self, index: usize) -> u64 {
        let word = self.results.range(index as u64 * 8, 8).mapping();
        // SAFETY: the eight bytes are mapped, and the GPU has finished writing them.
        unsafe { word.cast::<u64>().read_unaligned() }
    }
}

pub(super) struct Queries {
    device: Arc<Device>,
    timestamps: Option<Pool>,
    statistics: Option<Pool>,
    occlusion: Vec<Pool>,
    results: Vec<QueryResult>,
    /// How many of the first occlusion queries were not run, and so count nothing.
    left_out: u32,
}

impl Queries {
    pub fn new(device: &Arc<Device>, statistics: bool) -> Result<Self> {
        let on = device.capabilities();
        let pool = |on: bool, kind, size| on.then(|| Pool::new(device, kind, size)).transpose();
        let statistics = statistics && on.pipeline_statistics;
        Ok(Self {
            device: device.clone(),
            timestamps: pool(on.timestamps, vk::QueryType::TIMESTAMP, 2)?,
            statistics: pool(statistics, vk::QueryType::PIPELINE_STATISTICS, 1)?,
            occlusion: Vec::new(),
            results: Vec::new(),
            left_out: 0,
        })
    }

    /// Starts a submission that has an occlusion query for each of `tags`.
    pub fn begin(&mut self, commands: vk::CommandBuffer, tags: &[u32]) -> Result<()> {
        self.left_out = 0;
        self.results.clear();
        self.results.extend(tags.iter().map(|&tag| QueryResult { tag, samples: 0 }));
        let pools = tags.len().div_ceil(POOL_SIZE as usize);
        while self.occlusion.len() < pools {
            self.occlusion.push(Pool::new(&self.device, vk::QueryType::OCCLUSION, POOL_SIZE)?);
        }
        let device = self.device.raw();
        // SAFETY: the buffer is recording outside a rendering, and each query is reset before use.
        unsafe {
            for it in self.occlusion[..pools].iter().chain(&self.timestamps).chain(&self.statistics)
            {
                device.cmd_reset_query_pool(commands, it.pool.raw, 0, it.size);
            }
            if let Some(it) = &self.timestamps {
                device.cmd_write_timestamp2(
                    commands,
                    vk::PipelineStageFlags2::TOP_OF_PIPE,
                    it.pool.raw,
                    0,
                );
            }
            if let Some(it) = &self.statistics {
                device.cmd_begin_query(commands, it.pool.raw, 0, vk::QueryControlFlags::empty());
            }
        }
        Ok(())
    }

    /// Ends the submission's own queries, and copies every result.
    pub fn end(&self, commands: vk::CommandBuffer) {
        let device = self.device.raw();
        if let Some(it) = &self.statistics {
            // SAFETY: the buffer is the one that `begin` was given, outside a rendering again.
            unsafe { device.cmd_end_query(commands, it.pool.raw, 0) };
            it.copy(commands, 0..1);
        }
        if let Some(it) = &self.timestamps {
            let last = vk::PipelineStageFlags2::ALL_COMMANDS;
            // SAFETY: as above.
            unsafe { device.cmd_write_timestamp2(commands, last, it.pool.raw, 1) };
            it.copy(commands, 0..2);
        }
        for (pool, first) in self.occlusion.iter().zip((0..).step_by(POOL_SIZE as usize)) {
            let [start, end] = [self.left_out, self.results.len() as u32]
                .map(|query| query.saturating_sub(first).min(POOL_SIZE));
            if start < end {
                pool.copy(commands, start..end);
            }
        }
    }

    /// Notes that an occlusion query was not run. None before it may have been.
    pub fn leave_out_the_next(&mut self) {
        self.left_out += 1;
    }

    /// The pool of an occlusion query, and its number there.
    pub fn place(&self, query: u32) -> (vk::QueryPool, u32) {
        (self.occlusion[(query / POOL_SIZE) as usize].pool.raw, query % POOL_SIZE)
    }

    pub fn occlusion(&mut self) -> &[QueryResult] {
        for (query, result) in (0..).zip(&mut self.results).skip(self.left_out as usize) {
            let pool = &self.occlusion[query / POOL_SIZE as usize];
            result.samples = pool.word(query % POOL_SIZE as usize);
        }
        &self.results
    }

    pub fn gpu_ns(&self) -> u64 {
        let Some(times) = &self.timestamps else { return 0 };
        let valid = !u64::MAX.unbounded_shl(self.device.capabilities().timestamp_bits);
        let ticks = times.word(1).wrapping_sub(times.word(0)) & valid;
        // A clock that went back is no measurement.
        let ticks = if ticks > valid / 2 { 0 } else { ticks };
        (ticks as f64 * f64::from(self.device.limits().timestamp_period)) as u64
    }

    pub fn add_statistics(&self, sum: &mut PipelineStatistics) {
        if let Some(counts) = &self.statistics {
            sum.primitives += counts.word(0);
            sum.vertex_invocations += counts.word(1);
            sum.fragment_invocations += counts.word(2);
            sum.compute_invocations += counts.word(3);
        }
    }
}
